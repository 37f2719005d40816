"""The options that say how to read a sensor CSV, in the order of `CsvOptions`' fields."""

from typing import Annotated

import typer
from typer.models import OptionInfo


def _option(name: str, metavar: str, text: str) -> OptionInfo:
    option: OptionInfo = typer.Option(
        name, metavar=metavar, help=text, rich_help_panel="Sensor CSV"
    )
    return option


Columns = Annotated[
    list[str] | None,
    _option(
        "--column",
        "ROLE=NAME",
        "The column, by heading or number, for t, ax, ay, az, gx, gy, gz, speed, left or right. "
        "May be repeated.",
    ),
]
TimeUnit = Annotated[str | None, _option("--time-unit", "UNIT", "s, ms, us or ns.")]
AccelUnit = Annotated[str | None, _option("--accel-unit", "UNIT", "m/s2, g, mg or counts.")]
GyroUnit = Annotated[str | None, _option("--gyro-unit", "UNIT", "rad/s, deg/s or counts.")]
SpeedUnit = Annotated[
    str | None,
    _option(
        "--speed-unit", "UNIT", "m/s, km/h, mph, cm/s, mm/s, rpm, rad/s, counts or counts/row."
    ),
]
AccelRange = Annotated[int | None, _option("--accel-range", "G", "For raw counts: 2, 4, 8 or 16.")]
GyroRange = Annotated[
    int | None, _option("--gyro-range", "DEG/S", "For raw counts: 250, 500, 1000 or 2000.")
]
Rate = Annotated[float | None, _option("--rate", "HZ", "Rows a second, in place of a time column.")]
