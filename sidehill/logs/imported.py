"""Plays a recorded drive through the step, a tick for each row."""

from collections.abc import Iterator

import numpy as np

from config.drive_log import Drive
from config.settings import Settings
from controller.records import Outputs
from drivers.samples import BoardReading, ImuBatch, ImuSample
from sidehill.core import Core

COLUMNS = ("t_s", "roll_rad", "pitch_rad", "yaw_rad", "x_m", "y_m", "z_m", "speed_m_s")
# Wheels that nobody measured are given as standing still, by an encoder so coarse that the step
# neither leans on it nor finds it slipping. Gravity then levels the gyro, as in any tilt filter.
UNMEASURED_COUNT_M = 0.3


def replay(settings: Settings, drive: Drive) -> Iterator[Core]:
    """Yields the same Core after each of `drive.ticks` steps."""
    core = Core(settings)
    if (wheels_m := drive.wheels_m) is None:
        wheels_m = np.zeros((drive.ticks, 2))
        core.parameters.fields.count_m = UNMEASURED_COUNT_M
    wheels_rad = wheels_m / settings.vehicle.wheel_radius
    for tick, t_s in enumerate(drive.t_s):
        accel, gyro = tuple(drive.accel_m_s2[tick].tolist()), tuple(drive.gyro_rad_s[tick].tolist())
        left_rad, right_rad = wheels_rad[tick].tolist()
        # To the step a gap is a late tick: it does not stretch one IMU sample over the whole of it.
        core.begin(tick, t_s, lateness_s=drive.gaps_s[tick])
        core.add_imu(ImuBatch([ImuSample(t_s, accel, gyro, 0.0)]))
        core.add_board(BoardReading(t_s, left_rad, right_rad, None, False, False, False))
        core.step()
        yield core


def row(outputs: Outputs) -> list[float]:
    figures = (*outputs.rpy_rad, *outputs.position_m, outputs.speed_m_s)
    return [outputs.t_s, *(round(figure, 6) for figure in figures)]
