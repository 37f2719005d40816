"""Replayed ticks as CSV."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from config.layout import Table
from controller.reasons import Reason
from controller.records import Mode
from sidehill.output_file import writing

ESTIMATES = ("t_s", "roll_rad", "pitch_rad", "yaw_rad", "x_m", "y_m", "z_m", "speed_m_s")
COMMANDS = (
    "progress_m",
    "cross_track_m",
    "target_speed_m_s",
    "steer_rad",
    "gravity_steer_rad",
    "force_n",
)
DECIMALS = 6


@contextmanager
def csv_export(path: Path, commands: bool) -> Iterator[Callable[[Table], None]]:
    """Gives a function that takes outputs. Without `commands`, only the estimate is written."""
    with writing(path), path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(ESTIMATES + (*COMMANDS, "brake", "tick", "mode", "reason_code") * commands)

        def add(outputs: Table) -> None:
            figures = [*outputs["rpy_rad"].T, *outputs["position_m"].T, outputs["speed_m_s"]]
            figures += [outputs[name] for name in COMMANDS if commands]
            columns = [
                outputs["t_s"].tolist(),
                *(each.round(DECIMALS).tolist() for each in figures),
            ]
            writer.writerows(zip(*columns, *(_decisions(outputs) if commands else ()), strict=True))

        yield add


def _decisions(outputs: Table) -> list[list[object]]:
    return [
        outputs["brake"].astype(int).tolist(),
        outputs["tick"].tolist(),
        [Mode(mode).name.lower() for mode in outputs["mode"].tolist()],
        [Reason(reason).name.lower() if reason else "" for reason in outputs["reason"].tolist()],
    ]
