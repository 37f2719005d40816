"""Constants and small maths that every kernel uses."""

from math import cos, floor, pi, sin

from controller.jit import kernel

G_M_S2 = 9.81
TICK_S = 0.01
CREEP_M_S = 0.03  # slower than this is a standstill

Vector = tuple[float, float, float]


@kernel
def clamp(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@kernel
def wrap(angle_rad: float) -> float:
    return angle_rad - 2 * pi * floor(angle_rad / (2 * pi) + 0.5)


@kernel
def low_pass(old: float, new: float, step: float, lag: float) -> float:
    """One step of a first-order low-pass filter, in time or in distance."""
    return old + (new - old) * step / (lag + step)


@kernel
def to_map(body: Vector, roll_rad: float, pitch_rad: float, yaw_rad: float) -> Vector:
    """Rz(yaw)·Ry(pitch)·Rx(roll) applied to a vector."""
    left = body[1] * cos(roll_rad) - body[2] * sin(roll_rad)
    up = body[1] * sin(roll_rad) + body[2] * cos(roll_rad)
    ahead = body[0] * cos(pitch_rad) + up * sin(pitch_rad)
    return (
        ahead * cos(yaw_rad) - left * sin(yaw_rad),
        ahead * sin(yaw_rad) + left * cos(yaw_rad),
        up * cos(pitch_rad) - body[0] * sin(pitch_rad),
    )


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])
