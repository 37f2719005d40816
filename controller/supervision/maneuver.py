"""The slowly increasing steer: at a steady speed the handwheel turns, holds and returns."""

from math import cos, sin, sqrt, tan

from controller.chassis.grip import speed_limit_m_s
from controller.estimation.wheels import side_load_g
from controller.jit import kernel
from controller.maths import G_M_S2, clamp, lagged, wrap
from controller.parameters import Parameters
from controller.reasons import CLEAR, Finding, Reason
from controller.records import Inputs, ManeuverPhase, Mode, Outputs
from controller.route.tracking import leave_route
from controller.state import SPEED, YAW, Phase, State, X, Y

STEADY_S = 0.5
STEADY_SHARE = 0.03
STEADY_M_S = 0.03
RUN_UP_SPARE_S = 5.0
GRIP_SHARE = 0.8
TIPPING_SHARE = 0.6
LEAST_TURNING_G = 0.02
TURNING_LAG_S = 0.1  # so that a bump does not pass for the threshold


@kernel
def take_maneuver(parameters: Parameters, state: State, inputs: Inputs) -> Finding:
    speed_m_s, side = inputs.command_values[0], inputs.command_values[1]
    if not (0 < speed_m_s <= parameters.max_speed_m_s and abs(side) == 1):
        return Reason.BAD_VALUE, 0.0
    if state.phase != Phase.PARKED:
        return Reason.STILL_MOVING, 0.0
    leave_route(state)
    state.by_hand, state.direction = True, 1.0
    state.maneuver_m_s, state.maneuver_side = speed_m_s, side
    state.maneuver_phase, state.maneuver_since_s = ManeuverPhase.WAITING, state.t_s
    state.handwheel_rad = state.steady_s = state.turning_g = 0.0
    state.reference_offset_m, state.run_up_yaw_rad = 0.0, state.belief[YAW]
    for axis in (X, Y, YAW):
        state.reference_pose[axis] = state.belief[axis]
    return CLEAR


@kernel
def advance_maneuver(parameters: Parameters, state: State, gaining_m_s2: float) -> None:
    """One tick of the profile. The mode lasts until the vehicle has parked."""
    elapsed_s = state.t_s - state.maneuver_since_s
    turning_g = state.belief[SPEED] * state.yaw_rate_rad_s / G_M_S2
    state.turning_g = lagged(state.turning_g, turning_g, state.dt_s, TURNING_LAG_S)
    if state.maneuver_phase == ManeuverPhase.WAITING:
        if elapsed_s > parameters.maneuver_start_s - state.dt_s / 2:
            state.maneuver_phase, state.maneuver_since_s = ManeuverPhase.RUN_UP, state.t_s
    elif state.maneuver_phase == ManeuverPhase.RUN_UP:
        _run_up(parameters, state, elapsed_s > state.maneuver_m_s / gaining_m_s2 + RUN_UP_SPARE_S)
    elif state.maneuver_phase != ManeuverPhase.STOPPING:
        _turn(parameters, state, elapsed_s)
    _move_reference(parameters, state)


@kernel
def _run_up(parameters: Parameters, state: State, overdue: bool) -> None:
    wanted_m_s, speed_m_s = maneuver_target_m_s(parameters, state), state.belief[SPEED]
    steady = abs(speed_m_s - wanted_m_s) < STEADY_M_S + STEADY_SHARE * min(wanted_m_s, 5.0)
    state.steady_s = state.steady_s + state.dt_s if steady else 0.0
    if state.steady_s > STEADY_S:
        state.maneuver_phase, state.maneuver_since_s = ManeuverPhase.INCREASING, state.t_s
    elif overdue:
        _finish(state, (Reason.SPEED_NOT_REACHED, speed_m_s))


@kernel
def _turn(parameters: Parameters, state: State, elapsed_s: float) -> None:
    angle_rad, phase = handwheel_at(parameters, elapsed_s)
    state.handwheel_rad, state.maneuver_phase = state.maneuver_side * angle_rad, phase
    if phase == ManeuverPhase.STOPPING:
        _finish(state, (Reason.MANEUVER_DONE, 0.0))
    elif 0 < parameters.threshold_g < abs(state.turning_g):
        _finish(state, (Reason.THRESHOLD_REACHED, parameters.threshold_g))


@kernel
def handwheel_at(parameters: Parameters, elapsed_s: float) -> tuple[float, ManeuverPhase]:
    """By the clock, and not summed tick by tick, so that a late tick does not stretch it."""
    rate_rad_s, amplitude_rad = parameters.handwheel_rate_rad_s, parameters.handwheel_amplitude_rad
    returning_s = elapsed_s - amplitude_rad / rate_rad_s - parameters.maneuver_hold_s
    if rate_rad_s * elapsed_s < amplitude_rad:
        return rate_rad_s * elapsed_s, ManeuverPhase.INCREASING
    if returning_s < 0:
        return amplitude_rad, ManeuverPhase.HOLDING
    if rate_rad_s * returning_s < amplitude_rad:
        return amplitude_rad - rate_rad_s * returning_s, ManeuverPhase.RETURNING
    return 0.0, ManeuverPhase.STOPPING


@kernel
def _finish(state: State, why: Finding) -> None:
    """The steering stays where it is, so that the vehicle stops on the circle that it is on."""
    state.maneuver_phase = ManeuverPhase.STOPPING
    state.reason, state.reason_value = why


@kernel
def maneuver_is_going(state: State) -> bool:
    moving = ManeuverPhase.WAITING.value < state.maneuver_phase < ManeuverPhase.STOPPING.value
    return state.mode == Mode.MANEUVER and moving


@kernel
def maneuver_target_m_s(parameters: Parameters, state: State) -> float:
    """A descent limits it as on a route. The turn does so only close to sliding or tipping."""
    limit_m_s = speed_limit_m_s(parameters, 1.0, state.smooth_roll_rad, state.smooth_pitch_rad, 0.0)
    if state.speed_limit_m_s > 0:
        limit_m_s = min(limit_m_s, state.speed_limit_m_s)
    return min(state.maneuver_m_s, limit_m_s, _cornering_m_s(parameters, state))


@kernel
def most_side_load_g(parameters: Parameters) -> float:
    """Beyond this, driven tyres that also had to hold the speed would let go."""
    tipping_g = parameters.wheel_tread_m / (2 * parameters.cg_height_m)
    return min(GRIP_SHARE * parameters.friction, TIPPING_SHARE * tipping_g)


@kernel
def _cornering_m_s(parameters: Parameters, state: State) -> float:
    bank_g = tan(state.smooth_roll_rad) if state.turning_g > 0 else -tan(state.smooth_roll_rad)
    spare_g = max(most_side_load_g(parameters) - bank_g, LEAST_TURNING_G)
    return max(abs(state.belief[SPEED]), 0.2) * sqrt(spare_g / max(abs(state.turning_g), 1e-9))


@kernel
def maneuver_steer_rad(parameters: Parameters, state: State) -> float:
    return clamp(state.handwheel_rad / parameters.steering_ratio, parameters.max_steer_rad)


@kernel
def _move_reference(parameters: Parameters, state: State) -> None:
    """The path of a vehicle that obeys at once, on tyres that do not slip."""
    curvature_per_m = tan(maneuver_steer_rad(parameters, state)) / parameters.wheel_base_m
    step_m, pose = state.target_m_s * state.dt_s, state.reference_pose
    heading_rad = pose[YAW] + curvature_per_m * step_m / 2
    pose[X] += step_m * cos(heading_rad)
    pose[Y] += step_m * sin(heading_rad)
    pose[YAW] = wrap(pose[YAW] + curvature_per_m * step_m)
    state.reference_offset_m += step_m * sin(heading_rad - state.run_up_yaw_rad)


@kernel
def _curvature_gradient_per_m2(parameters: Parameters, state: State) -> float:
    increasing = state.maneuver_phase == ManeuverPhase.INCREASING
    if not (increasing or state.maneuver_phase == ManeuverPhase.RETURNING):
        return 0.0
    rate_rad_s = state.maneuver_side * parameters.handwheel_rate_rad_s / parameters.steering_ratio
    per_m_s = rate_rad_s / (parameters.wheel_base_m * cos(state.steer_rad) ** 2)
    return (per_m_s if increasing else -per_m_s) / max(state.target_m_s, STEADY_M_S)


@kernel
def report_maneuver(parameters: Parameters, state: State, outputs: Outputs) -> None:
    """All are zero in every other mode."""
    on = state.mode == Mode.MANEUVER
    outputs.maneuver_phase = state.maneuver_phase if on else 0
    outputs.handwheel_rad = state.handwheel_rad if on else 0.0
    pedal = state.force_n / parameters.max_force_n if on else 0.0
    outputs.accelerator, outputs.brake_pedal = max(pedal, 0.0), max(-pedal, 0.0)
    for axis in range(3):
        outputs.reference_pose[axis] = state.reference_pose[axis] if on else 0.0
    outputs.reference_offset_m = state.reference_offset_m if on else 0.0
    curvature_per_m = tan(state.steer_rad) / parameters.wheel_base_m
    outputs.reference_curvature_per_m = curvature_per_m if on else 0.0
    gradient_per_m2 = _curvature_gradient_per_m2(parameters, state)
    outputs.reference_gradient_per_m2 = gradient_per_m2 if on else 0.0
    outputs.servo_rad = state.servo_rad if on else 0.0
    outputs.yaw_rate_rad_s = state.yaw_rate_rad_s if on else 0.0
    outputs.side_load_g = side_load_g(state) if on else 0.0
