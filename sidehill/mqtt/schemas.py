"""The JSON Schema of each topic. `python -m sidehill.mqtt.schemas FOLDER` writes them all."""

import json
import sys
from pathlib import Path

from pydantic import BaseModel

from sidehill.mqtt import incoming, outgoing

INCOMING: dict[str, type[BaseModel]] = {
    "command": incoming.CommandPayload,
    "fix": incoming.FixPayload,
}
MODELS: dict[str, type[BaseModel]] = {
    **INCOMING,
    "state": outgoing.StatePayload,
    "status": outgoing.StatusPayload,
    "vehicle": outgoing.VehiclePayload,
    "route": outgoing.RoutePayload,
    "event": outgoing.EventPayload,
    "ack": outgoing.AckPayload,
}


def schema_text(topic: str) -> str:
    schema = MODELS[topic].model_json_schema(
        mode="validation" if topic in INCOMING else "serialization"
    )
    for part in (schema, *schema.get("$defs", {}).values()):
        if part.get("additionalProperties") is False:  # a later release may add fields
            del part["additionalProperties"]
    return (
        json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=1)
        + "\n"
    )


if __name__ == "__main__":
    for name in MODELS:
        Path(sys.argv[1], f"{name}.json").write_text(schema_text(name))
