"""Where the pose comes from at first, and the check on a heading that was only guessed."""

from math import atan2, cos, hypot, radians, sin

from controller.estimation.kalman import set_belief
from controller.jit import kernel
from controller.maths import Vector, to_map, wrap
from controller.parameters import Parameters, Source
from controller.records import Inputs
from controller.state import PITCH, ROLL, SIDE_SPEED, SPEED, YAW, State, X, Y

GUESS_SIGMA_RAD = radians(10)
CONFIRMED_SIGMA_RAD = radians(2)
WRONG_GUESS_RAD = radians(30)
CONFIRMING_M = 0.4
NEAR_SAVED_POSE_M = 0.5


@kernel
def set_pose(parameters: Parameters, state: State, x_m: float, y_m: float, yaw_rad: float) -> None:
    """A pose that someone vouches for. With no fixes to differ from, it defines the frame."""
    surveyed = parameters.source != Source.NONE
    set_belief(state, X, x_m, 0.02 if surveyed else 0.0)
    set_belief(state, Y, y_m, 0.02 if surveyed else 0.0)
    set_belief(state, YAW, wrap(yaw_rad), radians(1.2) if surveyed else 0.0)
    state.has_position = state.has_heading = state.heading_confirmed = True


@kernel
def antenna_lever_m(parameters: Parameters, roll: float, pitch: float, yaw: float) -> Vector:
    antenna_m = parameters.antenna_m
    return to_map((antenna_m[0], antenna_m[1], antenna_m[2]), roll, pitch, yaw)


@kernel
def turn_to(parameters: Parameters, state: State, yaw_rad: float, sigma_rad: float) -> None:
    """Change the heading. The body swings about the antenna, whose place is what was measured."""
    belief = state.belief
    before_m = antenna_lever_m(parameters, belief[ROLL], belief[PITCH], belief[YAW])
    after_m = antenna_lever_m(parameters, belief[ROLL], belief[PITCH], yaw_rad)
    set_belief(state, YAW, wrap(yaw_rad), sigma_rad)
    swing_m = sigma_rad * hypot(after_m[0], after_m[1])
    for axis in (X, Y):
        belief[axis] += before_m[axis] - after_m[axis]
        state.covariance[axis, axis] += swing_m**2


@kernel
def guess_heading(parameters: Parameters, state: State, yaw_rad: float) -> None:
    """The vehicle crawls until fixes bear this out."""
    turn_to(parameters, state, yaw_rad, GUESS_SIGMA_RAD)
    state.has_heading = True
    state.heading_confirmed = state.has_anchor = False


@kernel
def move_to_fix(parameters: Parameters, state: State, inputs: Inputs) -> None:
    """Forget the position, and with it the trust in the heading: it may have been carried."""
    belief = state.belief
    lever_m = antenna_lever_m(parameters, belief[ROLL], belief[PITCH], belief[YAW])
    for axis in (X, Y):
        set_belief(state, axis, inputs.fix_position_m[axis] - lever_m[axis], 1.0)
    state.has_position = True
    saved = parameters.saved_pose
    from_saved_m = hypot(belief[X] - saved[0], belief[Y] - saved[1])
    near_m = NEAR_SAVED_POSE_M + 2 * hypot(lever_m[0], lever_m[1])
    if not state.has_heading and parameters.has_saved_pose and from_saved_m < near_m:
        guess_heading(parameters, state, saved[2])
    elif state.has_heading and state.had_fix:
        guess_heading(parameters, state, belief[YAW])


@kernel
def follow_guess(parameters: Parameters, state: State) -> None:
    """Dead-reckon the antenna on the guessed heading, untouched by the fixes that will judge it."""
    state.heading_error_rad = 0.0
    if state.heading_confirmed or state.still:
        return
    ahead_m = (state.belief[SPEED] - state.yaw_rate_rad_s * parameters.antenna_m[1]) * state.dt_s
    left_m = (
        state.belief[SIDE_SPEED] + state.yaw_rate_rad_s * parameters.antenna_m[0]
    ) * state.dt_s
    cosine, sine = cos(state.guess_yaw_rad), sin(state.guess_yaw_rad)
    state.guess_travel_m[0] += ahead_m * cosine - left_m * sine
    state.guess_travel_m[1] += ahead_m * sine + left_m * cosine


@kernel
def check_guess(parameters: Parameters, state: State, inputs: Inputs) -> None:
    """Compare the way that the fixes went with the way that the guess says they should have.

    The filter refines a guess that is near, but cannot find its way back from a wrong one.
    """
    fix_m, travel_m = inputs.fix_position_m, state.guess_travel_m
    if not state.has_anchor:
        state.guess_anchor_m[0], state.guess_anchor_m[1] = fix_m[0], fix_m[1]
        travel_m[:] = 0.0
        state.guess_yaw_rad = state.belief[YAW]
        state.has_anchor = True
    east_m, north_m = fix_m[0] - state.guess_anchor_m[0], fix_m[1] - state.guess_anchor_m[1]
    distance_m = min(hypot(travel_m[0], travel_m[1]), hypot(east_m, north_m))
    if distance_m < max(CONFIRMING_M, 15 * inputs.fix_sigma_m):
        return
    error_rad = wrap(atan2(north_m, east_m) - atan2(travel_m[1], travel_m[0]))
    if abs(error_rad) > WRONG_GUESS_RAD or not state.has_heading:
        guess_heading(parameters, state, state.guess_yaw_rad + error_rad)
        move_to_fix(parameters, state, inputs)
        state.heading_error_rad = error_rad
    elif state.covariance[YAW, YAW] < CONFIRMED_SIGMA_RAD**2:
        state.heading_confirmed = True
