"""`sidehill replay`."""

import csv
import os
from math import degrees
from pathlib import Path
from time import perf_counter
from typing import Annotated

import typer

from config.errors import InputError
from sidehill.cli.common import Config, Json, Overrides, compiling, show


def replay(
    log: Annotated[Path, typer.Argument(help="A CSV of t, ax, ay, az, gx, gy, gz, speed, in SI.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the estimate, a row a tick.")
    ] = None,
    config: Config = None,
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Estimate slope and pose from a recorded drive."""
    from config.drive_log import read_drive
    from config.loading import load_settings
    from sidehill.core import compile_step
    from sidehill.logs import replay as player

    settings = load_settings(config, overrides or ())
    drive = read_drive(log)
    if out and out.exists() and out.samefile(log):
        raise InputError(f"{out}: --out would overwrite the log. Give another name.")
    with compiling():
        compile_step(settings)
    began_s = perf_counter()
    try:
        with Path(out or os.devnull).open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(player.COLUMNS)
            for outputs in player.replay(settings, drive):
                writer.writerow(player.row(outputs))
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}.") from None
    # A CSV holds no outputs of an earlier run, so there is nothing to differ from.
    result = {"ticks": len(drive.t_s), "mismatches": 0, "wall_time_s": perf_counter() - began_s}
    roll_deg, pitch_deg, _ = map(degrees, outputs.rpy_rad)
    show(
        result,
        as_json,
        f"{len(drive.t_s)} ticks over {drive.t_s[-1] - drive.t_s[0]:.1f} s, "
        f"ending at roll {roll_deg:.1f}° and pitch {pitch_deg:.1f}°",
        f"wrote {out}" if out else "--out FILE.csv writes the estimate of every tick",
    )
