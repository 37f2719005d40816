"""Plays a recorded drive through the step, a tick for each row."""

from collections.abc import Iterator

from scipy.integrate import cumulative_trapezoid

from config.drive_log import Drive
from config.settings import Settings
from controller.records import Outputs
from drivers.samples import BoardReading, ImuBatch, ImuSample
from sidehill.core import Core

COLUMNS = ("t_s", "roll_rad", "pitch_rad", "yaw_rad", "x_m", "y_m", "z_m", "speed_m_s")


def replay(settings: Settings, drive: Drive) -> Iterator[Outputs]:
    """Yields the same record each time, refilled."""
    core = Core(settings)
    travel_m = cumulative_trapezoid(drive.speed_m_s, drive.t_s, initial=0)
    wheels_rad = travel_m / settings.vehicle.wheel_radius
    for tick, t_s in enumerate(drive.t_s):
        accel, gyro = tuple(drive.accel_m_s2[tick].tolist()), tuple(drive.gyro_rad_s[tick].tolist())
        core.begin(tick, t_s)
        core.add_imu(ImuBatch([ImuSample(t_s, accel, gyro, 0.0)]))
        core.add_board(
            BoardReading(t_s, wheels_rad[tick], wheels_rad[tick], None, False, False, False)
        )
        yield core.step()


def row(outputs: Outputs) -> list[float]:
    figures = (*outputs.rpy_rad, *outputs.position_m, outputs.speed_m_s)
    return [outputs.t_s, *(round(figure, 6) for figure in figures)]
