"""Position fixes, which are late, measure an antenna that swings with the slope, and may lie."""

from math import cos, hypot, sin, sqrt
from typing import NamedTuple

from controller.estimation.kalman import fuse, loosen, new_measurement, residual_variance
from controller.estimation.pose import antenna_lever_m, check_guess, move_to_fix, turn_to
from controller.estimation.states import (
    LEARNED_FROM_FIXES,
    LEARNING_DISTANCE_M,
    hidden_on_a_straight,
    learning,
)
from controller.estimation.wheels import side_load_g
from controller.jit import kernel
from controller.maths import to_map, wrap
from controller.parameters import Parameters, Source
from controller.records import Inputs
from controller.state import (
    DRIVE_COMPLIANCE,
    FIX_LATENCY,
    HEIGHT,
    HISTORY_TICKS,
    PITCH,
    ROLL,
    SIDE_COMPLIANCE,
    SIDE_SPEED,
    SPEED,
    YAW,
    State,
    X,
    Y,
)

RTK_FIXED = 4
MAX_AGE_S = 1.0
MIN_SIGMA_M = 0.005
GATE_SIGMAS = 6.0
DOUBTFUL_SIGMAS = 2.5
LASTING_FIXES = 3
LASTING_S = 2.0
SURPRISE_SIGMAS = 1.2


class Moment(NamedTuple):
    """A time between two ticks of the history."""

    older: int
    newer: int
    part: float
    interval_s: float
    age_s: float


@kernel
def fixes_in_doubt(state: State) -> bool:
    """One stray fix is an outlier. A second in a row may mean that it is not where it believes."""
    return state.rejected_fixes > 1


@kernel
def fixes_disagree(state: State) -> bool:
    """Too many and for too long to be outliers: either they or the estimate have jumped."""
    return state.rejected_fixes >= LASTING_FIXES and state.rejected_s >= LASTING_S


@kernel
def use_fix(parameters: Parameters, state: State, inputs: Inputs) -> None:
    state.rejected_s = state.rejected_s + state.dt_s if state.rejected_fixes else 0.0
    if not _is_usable(parameters, state, inputs):
        return
    moment = _find_moment(state, inputs.fix_t_s - state.belief[FIX_LATENCY])
    noise_variance = max(inputs.fix_sigma_m, MIN_SIGMA_M) ** 2
    if inputs.fix_yaw_sigma_rad > 0:
        _use_yaw(parameters, state, inputs, moment)
    if not state.heading_confirmed and state.has_position:
        check_guess(parameters, state, inputs)
    if not (state.has_position and _passes_gate(parameters, state, inputs, moment, noise_variance)):
        # It never changes its mind about where it is while it drives.
        parked = state.still and not state.going
        if state.has_position and not (parked and (fixes_disagree(state) or not state.had_fix)):
            state.rejected_fixes += 1
            return
        move_to_fix(parameters, state, inputs)

    frozen = _unobservable(state) | hidden_on_a_straight(state)
    for axis in (X, Y):
        residual_m = _position_residual_m(parameters, state, inputs, moment, axis)
        fuse(state, residual_m, residual_variance(state, noise_variance), frozen)
    _use_height(parameters, state, inputs, moment)
    state.had_fix = True
    state.rejected_fixes = 0
    state.fix_age_s = 0.0
    state.fix_travelled_m = state.travelled_m


@kernel
def _is_usable(parameters: Parameters, state: State, inputs: Inputs) -> bool:
    if not inputs.has_fix or state.bad_value or parameters.source == Source.NONE:
        return False
    if not -0.1 < state.t_s - inputs.fix_t_s < MAX_AGE_S or state.history_count < 2:
        return False
    # A float solution wanders by decimetres to metres, whatever accuracy it claims.
    return parameters.source != Source.GNSS or (
        inputs.fix_quality == RTK_FIXED
        and inputs.fix_correction_age_s <= parameters.max_correction_age_s
    )


@kernel
def _unobservable(state: State) -> int:
    """A fix tells of tyres, sensors and heading only by how the vehicle moved since the last."""
    moved_m = state.travelled_m - state.fix_travelled_m
    if learning(state) or (moved_m > LEARNING_DISTANCE_M and state.heading_confirmed):
        return 0
    return LEARNED_FROM_FIXES | (1 << YAW if moved_m == 0 else 0)


@kernel
def _find_moment(state: State, t_s: float) -> Moment:
    newest = state.history_count - 1
    oldest = max(0, state.history_count - HISTORY_TICKS)
    tick = newest - 1
    while tick > oldest and state.history_t_s[tick % HISTORY_TICKS] > t_s:
        tick -= 1
    older, newer = tick % HISTORY_TICKS, (tick + 1) % HISTORY_TICKS
    interval_s = max(state.history_t_s[newer] - state.history_t_s[older], 1e-4)
    part = max((t_s - state.history_t_s[older]) / interval_s, 0.0)
    return Moment(older, newer, part, interval_s, state.t_s - t_s)


@kernel
def _change_since(state: State, moment: Moment, index: int) -> float:
    older, newer = state.history[moment.older, index], state.history[moment.newer, index]
    return float(state.odometry[index] - older - (newer - older) * moment.part)


@kernel
def _rate_at(state: State, moment: Moment, index: int) -> float:
    change = state.history[moment.newer, index] - state.history[moment.older, index]
    return float(change / moment.interval_s)


@kernel
def _position_residual_m(
    parameters: Parameters, state: State, inputs: Inputs, moment: Moment, axis: int
) -> float:
    """The fix less where the antenna was believed to be then. It also fills in the sensitivity."""
    belief, antenna_m = state.belief, parameters.antenna_m
    roll_rad = belief[ROLL] - _change_since(state, moment, ROLL)
    pitch_rad = belief[PITCH] - _change_since(state, moment, PITCH)
    yaw_rad = belief[YAW] - _change_since(state, moment, YAW)
    lever_m = antenna_lever_m(parameters, roll_rad, pitch_rad, yaw_rad)
    offset_m = (
        lever_m[X] - _change_since(state, moment, X),
        lever_m[Y] - _change_since(state, moment, Y),
    )
    ahead, left = (cos(yaw_rad), sin(yaw_rad)), (-sin(yaw_rad), cos(yaw_rad))
    by_roll_m = to_map((0.0, -antenna_m[2], antenna_m[1]), roll_rad, pitch_rad, yaw_rad)
    new_measurement(state)
    state.sensitivity[axis] = 1.0
    state.sensitivity[YAW] = (-offset_m[Y], offset_m[X])[axis]
    state.sensitivity[PITCH] = lever_m[2] * ahead[axis]
    state.sensitivity[ROLL] = by_roll_m[axis]
    state.sensitivity[SPEED] = -moment.age_s * ahead[axis]
    state.sensitivity[SIDE_SPEED] = -moment.age_s * left[axis]
    state.sensitivity[FIX_LATENCY] = -_rate_at(state, moment, axis)
    return float(inputs.fix_position_m[axis] - belief[axis] - offset_m[axis])


@kernel
def _passes_gate(
    parameters: Parameters, state: State, inputs: Inputs, moment: Moment, noise_variance: float
) -> bool:
    east_m = _position_residual_m(parameters, state, inputs, moment, X)
    east_variance = residual_variance(state, noise_variance)
    north_m = _position_residual_m(parameters, state, inputs, moment, Y)
    north_variance = residual_variance(state, noise_variance)
    sigmas = sqrt(east_m**2 / east_variance + north_m**2 / north_variance)
    if sigmas > GATE_SIGMAS:
        state.fix_miss_m = hypot(east_m, north_m)
        return False
    # An error that creeps up is the estimate's, as when the tyres near their limit. Left to grow
    # past the gate, it would shut out the very fixes that could mend it.
    state.doubtful_fixes = state.doubtful_fixes + 1 if sigmas > DOUBTFUL_SIGMAS else 0
    if state.doubtful_fixes > 1:
        state.covariance[X, X] += east_m**2 / 4
        state.covariance[Y, Y] += north_m**2 / 4
    left_m = north_m * cos(state.belief[YAW]) - east_m * sin(state.belief[YAW])
    _notice_new_surface(state, left_m / sqrt((east_variance + north_variance) / 2))
    return True


@kernel
def _notice_new_surface(state: State, left_sigmas: float) -> None:
    """Fixes that keep falling to one side, under side load, mean that the tyres' grip changed."""
    state.side_surprise += 0.3 * (left_sigmas - state.side_surprise)
    if (
        learning(state)
        and abs(state.side_surprise) > SURPRISE_SIGMAS
        and abs(side_load_g(state)) > 0.05
    ):
        loosen(state, SIDE_COMPLIANCE, 0.1**2, 0.15)
        loosen(state, DRIVE_COMPLIANCE, 0.05**2, 0.1)


@kernel
def _use_yaw(parameters: Parameters, state: State, inputs: Inputs, moment: Moment) -> None:
    """The first measured heading overrules a start pose or a guess."""
    yaw_rad = inputs.fix_yaw_rad + _change_since(state, moment, YAW)
    residual_rad = wrap(yaw_rad - state.belief[YAW])
    new_measurement(state)
    state.sensitivity[YAW] = 1.0
    state.sensitivity[FIX_LATENCY] = -_rate_at(state, moment, YAW)
    variance = residual_variance(state, max(inputs.fix_yaw_sigma_rad, 1e-3) ** 2)
    if state.heading_confirmed and residual_rad**2 < GATE_SIGMAS**2 * variance:
        fuse(state, residual_rad, variance, _unobservable(state) & LEARNED_FROM_FIXES)
    elif not (state.heading_confirmed and state.had_fix_yaw):
        turn_to(parameters, state, yaw_rad, inputs.fix_yaw_sigma_rad)
        state.has_heading = state.heading_confirmed = True
    state.had_fix_yaw = True


@kernel
def _use_height(parameters: Parameters, state: State, inputs: Inputs, moment: Moment) -> None:
    """Height stays out of the filter, so that a wrong datum or a 2D source cannot tilt it."""
    belief = state.belief
    lever_m = antenna_lever_m(parameters, belief[ROLL], belief[PITCH], belief[YAW])
    height_m = inputs.fix_position_m[2] - lever_m[2] + _change_since(state, moment, HEIGHT)
    share = min(1.0, state.fix_age_s) if state.had_fix else 1.0
    state.height_m += share * (height_m - state.height_m)
