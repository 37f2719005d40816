"""Where the vehicle last parked, kept so that its next start can guess the heading."""

import asyncio
from collections.abc import Callable
from math import dist, remainder, tau
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from config.section import Number, Section
from config.settings import Settings
from controller.maths import Vector
from controller.records import Outputs

CHECK_S = 1.0
MOVED_M = 0.1
TURNED_RAD = 0.02


class SavedPose(Section):
    version: Literal[1] = 1
    x_m: Number
    y_m: Number
    yaw_rad: Number


class PoseFile:
    def __init__(self, settings: Settings, vehicle: str, tell: Callable[[str], None]) -> None:
        self._path: Path = settings.log.dir / f"{vehicle}.pose.json"
        self._wanted = settings.position.source != "none"  # only fixes can confirm a guess
        self._tell = tell
        self._saved: Vector | None = None

    def read(self) -> Vector | None:
        """It is only a guess, so a file that is missing or torn is no guess and no error."""
        try:
            pose = SavedPose.model_validate_json(self._path.read_bytes())
        except (OSError, ValidationError):
            return None
        return pose.x_m, pose.y_m, pose.yaw_rad

    async def keep(self, outputs: Outputs) -> None:
        while True:
            await asyncio.sleep(CHECK_S)
            await self.save(outputs)

    async def save(self, outputs: Outputs) -> None:
        """When it is parked somewhere new, which spares an SD card while it stands."""
        known = (
            self._wanted and outputs.parked and outputs.has_position and outputs.heading_confirmed
        )
        x_m, y_m, yaw_rad = pose = outputs.position_m[0], outputs.position_m[1], outputs.rpy_rad[2]
        if known and (self._saved is None or _differ(pose, self._saved)):
            self._saved = pose
            await asyncio.to_thread(self._write, SavedPose(x_m=x_m, y_m=y_m, yaw_rad=yaw_rad))

    def _write(self, pose: SavedPose) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(pose.model_dump_json())
        except OSError as error:
            self._tell(f"{self._path}: the pose cannot be saved: {error.strerror}.")


def _differ(pose: Vector, other: Vector) -> bool:
    turned_rad = abs(remainder(pose[2] - other[2], tau))
    return dist(pose[:2], other[:2]) > MOVED_M or turned_rad > TURNED_RAD
