"""A drive recorded by anything else: a CSV of time, IMU and speed."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from config.errors import InputError
from config.table import Table

COLUMNS = {
    "t": "s",
    **dict.fromkeys(("ax", "ay", "az"), "m_s2"),
    **dict.fromkeys(("gx", "gy", "gz"), "rad_s"),
    "speed": "m_s",
}
MAX_INTERVAL_S = 0.5
# No ground vehicle keeps these up for a second, time after time.
MAX_TILT_RATE_RAD_S = 0.6
MAX_YAW_RATE_RAD_S = 5.0
MAX_TURN_ACCEL_M_S2 = 20.0


@dataclass(frozen=True)
class Drive:
    """In the vehicle's axes: x forward, y left, z up."""

    t_s: NDArray[np.float64]  # (n,) increasing, on the file's own clock
    accel_m_s2: NDArray[np.float64]  # (n, 3)
    gyro_rad_s: NDArray[np.float64]  # (n, 3)
    speed_m_s: NDArray[np.float64]  # (n,)


def read_drive(path: Path) -> Drive:
    table = Table(path, COLUMNS)
    values, lines = table.read(table.required_columns)
    if len(values) < 2:
        raise InputError(f"{path}: a drive needs two rows or more, and this has {len(values)}.")
    t_s = values[:, 0].copy()
    if (stalled := t_s[1:] <= t_s[:-1]).any():
        row = stalled.argmax() + 1
        raise table.error(
            lines[row],
            f"t is {t_s[row]} after {t_s[row - 1]}, but time must increase. "
            "Sort the rows, remove repeats, or save t with more decimals.",
        )
    drive = Drive(t_s, values[:, 1:4].copy(), values[:, 4:7].copy(), values[:, 7].copy())
    if doubt := _time_doubt(drive) or _accel_doubt(drive) or _gyro_doubt(drive):
        raise InputError(f"{path}: {doubt}")
    return drive


def _time_doubt(drive: Drive) -> str:
    interval = np.median(np.diff(drive.t_s))
    if interval <= MAX_INTERVAL_S:
        return ""
    return (
        f"t steps by {interval:g}, which looks like ms or a smaller unit. "
        f"Give it in seconds, with rows at most {MAX_INTERVAL_S} s apart."
    )


def _accel_doubt(drive: Drive) -> str:
    """Whatever a ground vehicle does, most of what it feels is gravity."""
    size = np.median(np.hypot.reduce(drive.accel_m_s2, axis=1))
    if 7.0 < size < 20.0:
        return ""
    cause = "which looks like g" if 0.7 < size < 2.0 else "where gravity alone is 9.8"
    return f"ax, ay, az are about {size:.3g} in size, {cause}. Give them in m/s², gravity included."


def _gyro_doubt(drive: Drive) -> str:
    """Means over a second leave vibration out, and a percentile leaves one accident out."""
    _, starts, counts = np.unique(np.floor(drive.t_s), return_index=True, return_counts=True)
    motion = np.column_stack([drive.gyro_rad_s, drive.gyro_rad_s[:, 2] * drive.speed_m_s])
    means = np.add.reduceat(motion, starts) / counts[:, None]
    sustained = np.quantile(np.abs(means), 0.95, axis=0, method="lower")
    limits = (MAX_TILT_RATE_RAD_S, MAX_TILT_RATE_RAD_S, MAX_YAW_RATE_RAD_S, MAX_TURN_ACCEL_M_S2)
    if (sustained <= limits).all():
        return ""
    return "gx, gy, gz turn faster than a vehicle can, which looks like °/s. Give them in rad/s."
