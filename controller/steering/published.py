"""Three published laws, for comparison. None of them knows that tyres slip."""

from math import atan, atan2, cos, hypot, radians, sin

from controller.jit import kernel
from controller.maths import G_M_S2, clamp, wrap
from controller.parameters import Parameters
from controller.route.trajectory import Trajectory, place_at, project
from controller.state import PITCH, ROLL, SPEED, YAW, State, X, Y

STANLEY_LOCK_RAD = radians(30)
STANLEY_MIN_SPEED_M_S = 0.1
MAX_SLOPE_RAD = radians(10)
GENTLE_SLOPE_RAD = radians(5)
MAX_GRAVITY_TERM_RAD = radians(10)
GRAVITY_MIN_SPEED_M_S = 0.2


@kernel
def stanley_term_rad(
    parameters: Parameters, heading_error_rad: float, cross_track_m: float, speed_m_s: float
) -> float:
    closing = parameters.stanley_gain_per_s * cross_track_m
    return -heading_error_rad - atan(closing / max(abs(speed_m_s), STANLEY_MIN_SPEED_M_S))


@kernel
def gravity_term_rad(
    parameters: Parameters, roll_rad: float, pitch_rad: float, speed_m_s: float
) -> float:
    """Steers uphill as if gravity's sideways pull had to be met by centripetal force."""
    if abs(speed_m_s) < GRAVITY_MIN_SPEED_M_S:
        return 0.0
    gentle = hypot(roll_rad, pitch_rad) < GENTLE_SLOPE_RAD
    gain = parameters.gentle_gravity_gain if gentle else parameters.gravity_gain
    roll_rad, pitch_rad = clamp(roll_rad, MAX_SLOPE_RAD), clamp(pitch_rad, MAX_SLOPE_RAD)
    pull_n = parameters.mass_kg * G_M_S2 * cos(pitch_rad) * sin(roll_rad)
    term_rad = gain * pull_n * parameters.wheel_base_m / (parameters.mass_kg * speed_m_s**2 + 0.1)
    return clamp(term_rad, MAX_GRAVITY_TERM_RAD)


@kernel
def stanley_rad(
    parameters: Parameters, trajectory: Trajectory, state: State, gravity: bool
) -> float:
    """Steers the front axle onto the route; in reverse, its mirror image behind the rear one."""
    belief, leg = state.belief, trajectory.legs[state.leg]
    reach_m = state.direction * parameters.wheel_base_m * cos(belief[PITCH])
    along_m, cross_track_m = project(
        trajectory.points,
        leg,
        state.along_m + parameters.wheel_base_m,
        belief[X] + reach_m * cos(belief[YAW]),
        belief[Y] + reach_m * sin(belief[YAW]),
    )
    error_rad = wrap(belief[YAW] - place_at(trajectory.points, leg, along_m).heading_rad)
    steer_rad = stanley_term_rad(
        parameters, state.direction * error_rad, cross_track_m, belief[SPEED]
    )
    if gravity:
        roll_rad, pitch_rad = belief[ROLL], belief[PITCH]
        if parameters.slope_from_accelerometer:
            accel = state.smooth_accel_m_s2
            roll_rad = atan2(accel[1], accel[2])
            pitch_rad = atan2(-accel[0], hypot(accel[1], accel[2]))
        state.gravity_steer_rad = gravity_term_rad(parameters, roll_rad, pitch_rad, belief[SPEED])
    return clamp(steer_rad + state.gravity_steer_rad, STANLEY_LOCK_RAD)


@kernel
def pure_pursuit_rad(parameters: Parameters, trajectory: Trajectory, state: State) -> float:
    """Steers the rear axle along the arc through a point further along the route."""
    belief = state.belief
    look_ahead_m = parameters.look_ahead_m + parameters.look_ahead_s * abs(belief[SPEED])
    goal = place_at(trajectory.points, trajectory.legs[state.leg], state.along_m + look_ahead_m)
    east_m, north_m = goal.x_m - belief[X], goal.y_m - belief[Y]
    left_m = north_m * cos(belief[YAW]) - east_m * sin(belief[YAW])
    return atan(2 * parameters.wheel_base_m * left_m / max(east_m**2 + north_m**2, 1e-6))
