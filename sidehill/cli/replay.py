"""`sidehill replay`."""

import csv
import os
from math import degrees
from pathlib import Path
from time import perf_counter
from typing import Annotated

import typer

from config.errors import InputError
from sidehill.cli import csv_options
from sidehill.cli.common import Config, Json, Overrides, compiling, show


def replay(
    log: Annotated[Path, typer.Argument(help="A CSV of time, IMU and perhaps wheels.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the estimate, a row a tick.")
    ] = None,
    columns: csv_options.Columns = None,
    time_unit: csv_options.TimeUnit = None,
    accel_unit: csv_options.AccelUnit = None,
    gyro_unit: csv_options.GyroUnit = None,
    speed_unit: csv_options.SpeedUnit = None,
    accel_range: csv_options.AccelRange = None,
    gyro_range: csv_options.GyroRange = None,
    rate: csv_options.Rate = None,
    config: Config = None,
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Estimate slope and pose from a recorded drive."""
    from config.drive_columns import CsvOptions
    from config.drive_log import read_drive
    from config.loading import load_settings
    from sidehill.core import compile_step
    from sidehill.logs import imported

    settings = load_settings(config, overrides or ())
    options = CsvOptions(
        columns or (), time_unit, accel_unit, gyro_unit, speed_unit, accel_range, gyro_range, rate
    )
    drive = read_drive(log, settings, options)
    if out and out.exists() and out.samefile(log):
        raise InputError(f"{out}: --out would overwrite the log. Give another name.")
    with compiling():
        compile_step(settings)
    began_s = perf_counter()
    try:
        with Path(out or os.devnull).open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(imported.COLUMNS)
            for core in imported.replay(settings, drive):
                writer.writerow(imported.row(core.outputs.fields))
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}.") from None
    # A CSV holds no outputs of an earlier run, so there is nothing to differ from.
    result = {"ticks": drive.ticks, "mismatches": 0, "wall_time_s": perf_counter() - began_s}
    roll_deg, pitch_deg, _ = map(degrees, core.outputs.fields.rpy_rad)
    show(
        {**result, "notes": drive.notes},
        as_json,
        *drive.notes,
        f"{drive.ticks} ticks over {drive.t_s[-1] - drive.t_s[0]:.1f} s, "
        f"ending at roll {roll_deg:.1f}° and pitch {pitch_deg:.1f}°",
        f"wrote {out}" if out else "--out FILE.csv writes the estimate of every tick",
    )
