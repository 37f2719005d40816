"""What may be sent to the vehicle."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from drivers.samples import Fix

MAX_PAYLOAD_BYTES = 4096
Metres = Annotated[float, Field(gt=-3e7, lt=3e7)]


class MalformedError(Exception):
    """The message says what is wrong with a payload."""


class Payload(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, strict=True)
    version: Literal[1] = 1


class Envelope(BaseModel):
    """As much of a command as is needed to answer it."""

    model_config = ConfigDict(strict=True)
    id: str | int | None = None


class CommandPayload(Payload, Envelope):
    name: Literal["start", "pause", "resume", "stop", "estop", "reset"]


class FixPayload(Payload):
    position_m: tuple[Metres, Metres, Metres]
    sigma_m: Annotated[float, Field(gt=0, le=100)]
    age_s: Annotated[float, Field(ge=0, lt=1)] = 0.0
    yaw_rad: Annotated[float, Field(ge=-1e5, le=1e5)] | None = None
    yaw_sigma_rad: Annotated[float, Field(gt=0, le=1)] = 0.01

    def stamped(self, arrived_s: float) -> Fix:
        yaw = (0.0, 0.0) if self.yaw_rad is None else (self.yaw_rad, self.yaw_sigma_rad)
        return Fix(arrived_s - self.age_s, self.position_m, self.sigma_m, *yaw)


Model = TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], payload: bytes) -> Model:
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise MalformedError(f"The message is over {MAX_PAYLOAD_BYTES} bytes.")
    try:
        return model.model_validate_json(payload)
    except ValidationError as error:
        first = error.errors()[0]
        place = first["loc"][0] if first["loc"] else "message"
        raise MalformedError(f"{place}: {first['msg']}.") from None
