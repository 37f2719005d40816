"""An engine's shake, as it reaches the IMU."""

from collections.abc import Iterator
from math import pi, sin, tau

import numpy as np

from drivers.samples import Vector
from hil.devices.imu_errors import add_scaled

GYRO_RAD_S_PER_M_S2 = 0.02
SLICE_S = 0.001  # the chip's converters run at 1 kHz, ahead of its filter


class Engine:
    """A sinusoid on each of the chip's six axes. Its peak and its frequency may be set."""

    def __init__(self, shake_m_s2: float, shake_hz: float, rng: np.random.Generator) -> None:
        self.shake_m_s2, self.shake_hz = shake_m_s2, shake_hz
        self._phases_rad: list[float] = rng.uniform(0, tau, 6).tolist()
        self._crank_rad = 0.0

    def shaken(
        self, duration_s: float, accel_m_s2: Vector, gyro_rad_s: Vector
    ) -> Iterator[tuple[float, Vector, Vector]]:
        """The motion with the shake added, in slices short enough to follow the shake."""
        if not self.shake_m_s2:
            yield duration_s, accel_m_s2, gyro_rad_s
            return
        slices = max(round(duration_s / SLICE_S), 1)
        for _ in range(slices):
            waves = self._mean_waves(duration_s / slices)
            yield (
                duration_s / slices,
                add_scaled(accel_m_s2, self.shake_m_s2, waves[:3]),
                add_scaled(gyro_rad_s, self.shake_m_s2 * GYRO_RAD_S_PER_M_S2, waves[3:]),
            )

    def _mean_waves(self, duration_s: float) -> list[float]:
        """Each axis's unit sinusoid, averaged over the next duration_s."""
        half_rad = pi * self.shake_hz * duration_s
        middle_rad = self._crank_rad + half_rad
        self._crank_rad = (middle_rad + half_rad) % tau
        return [sin(middle_rad + phase) * sin(half_rad) / half_rad for phase in self._phases_rad]
