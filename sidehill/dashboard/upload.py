"""Wraps a route file in a load_route command, a piece at a time, so that nothing else waits."""

import asyncio
import codecs
import json

from aiohttp import StreamReader
from pydantic import BaseModel, Field, Json, JsonValue

from sidehill.dashboard.fleet import Entry
from sidehill.dashboard.link import NotSentError
from sidehill.mqtt.incoming import MAX_ROUTE_BYTES

PIECE_BYTES = 65_536


class Upload(BaseModel):
    vehicle: str
    id: str = Field(max_length=128)
    file_name: str
    options: Json[dict[str, JsonValue]]


def check_at_rest(entry: Entry) -> None:
    """It would refuse the route, and meanwhile its own link would be too busy to hear a stop."""
    state = entry.get("state")
    if state and (state["mode"] in ("driving", "manual") or not state["brake"]):
        raise NotSentError("The vehicle is under way. Stop it first, and wait until it is parked.")


async def load_route_command(upload: Upload, file: StreamReader) -> bytearray:
    head = {"id": upload.id, "name": "load_route", "file_name": upload.file_name[-200:]}
    empty = json.dumps({**head, "options": upload.options, "text": ""})
    command, ending = bytearray(empty[:-2].encode()), empty[-2:].encode()
    decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
    while True:
        piece = await file.read(PIECE_BYTES)
        text = decoder.decode(piece, final=not piece)
        command += json.dumps(text, ensure_ascii=False)[1:-1].encode()
        if len(command) + len(ending) > MAX_ROUTE_BYTES:
            raise NotSentError(
                f"As a message it is over the limit of {MAX_ROUTE_BYTES / 1e6:g} MB. "
                "Use a smaller file."
            )
        if not piece:
            command += ending
            return command
        await asyncio.sleep(0)
