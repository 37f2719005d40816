"""What makes the vehicle halt, or refuse to set off. The supervisor decides what follows."""

from math import acos, asin, cos, degrees, radians

from controller.chassis.grip import braking_m_s2, slope_g
from controller.estimation.estimator import position_sigma_m
from controller.estimation.fixes import LASTING_FIXES, fixes_disagree, fixes_in_doubt
from controller.estimation.wheels import side_load_g
from controller.jit import kernel
from controller.maths import lagged
from controller.parameters import Parameters, Source
from controller.reasons import CLEAR, Finding, Reason
from controller.records import Inputs
from controller.route.fence import (
    TIPPING_SHARE,
    corridor_error_m,
    heading_out_of_fence,
    outside_fence,
    tipping_share,
    turning_out_of_fence,
)
from controller.route.trajectory import Trajectory
from controller.speed.traction import wheel_slip_m_s
from controller.state import PITCH, ROLL, SPEED, Phase, State
from controller.supervision.plausibility import (
    encoder_fault,
    gravity_fault,
    motor_is_unanswered,
    speed_fault,
)

STALE_S = 0.08  # the microcontroller still takes a command for 0.1 s after its last report
UNDER_WAY_M_S = 0.2
POWER_UP_S = 4.0  # a bootloader alone takes 1.4 s
ARMING_S = 3.0
ROLL_BACK_M = 0.04
STALL_S = 2.5
SLIPPING_S = 5.0  # longer, and speed by the accelerometer alone cannot be steered by
RTK_AGE_S = 1.5
BUMP_M_S2 = 0.35  # 2° more than the brake holds cannot be put down to a bump
FELT_LEVEL_RAD = radians(2)  # bumps and a calibrated IMU's error come to less


@kernel
def first(finding: Finding, otherwise: Finding) -> Finding:
    return finding if finding[0] != Reason.NONE else otherwise


@kernel
def sensor_fault(parameters: Parameters, state: State, inputs: Inputs) -> Finding:
    """After one of these the estimate cannot be steered or slowed by."""
    if state.bad_value:
        return Reason.BAD_VALUE, 0.0
    if state.overran and state.phase != Phase.PARKED:
        return Reason.LOOP_OVERRUN, min(inputs.lateness_s, 1e6)
    if state.imu_age_s > (STALE_S if state.has_imu else POWER_UP_S):
        return Reason.IMU_STALE, state.imu_age_s
    if state.board_age_s > (STALE_S if state.has_wheels else POWER_UP_S):
        return Reason.BOARD_STALE, state.board_age_s
    return encoder_fault(parameters, state)


@kernel
def drive_fault(parameters: Parameters, state: State) -> Finding:
    """After one of these the motor cannot be left to stop the vehicle."""
    too_fast, unanswered = speed_fault(parameters, state), motor_is_unanswered(parameters, state)
    if state.phase == Phase.PRELOADING and state.phase_s > ARMING_S and not state.board_armed:
        return Reason.NOT_ARMED, 0.0
    if state.phase != Phase.ROLLING:
        return CLEAR
    if not state.board_armed:
        return Reason.NOT_ARMED, 0.0
    # Once under way there is no need to wait for distance: a hill start is long over.
    turned_back = (
        state.expected_m_s > UNDER_WAY_M_S and state.direction * state.belief[SPEED] < -0.02
    )
    if turned_back or state.retreat_m > ROLL_BACK_M + parameters.count_m:
        return Reason.ROLLED_BACK, 0.0
    if state.slipped_s > SLIPPING_S:
        return Reason.NO_TRACTION, 0.0
    if unanswered or state.stalled_s > STALL_S:
        spinning = not unanswered and (state.slipped_s > 0 or wheel_slip_m_s(state) > 0.05)
        return (Reason.NO_TRACTION if spinning else Reason.STALLED), 0.0
    return too_fast


@kernel
def standing_fault(parameters: Parameters, state: State, inputs: Inputs) -> Finding:
    """Faults in any mode, which leave the vehicle able to stop under control."""
    if inputs.operator_lost:
        return Reason.OPERATOR_LOST, 0.0
    if state.has_battery and state.battery_v < parameters.min_battery_v:
        return Reason.LOW_BATTERY, state.battery_v
    return first(gravity_fault(state), _leaning_fault(parameters, state))


@kernel
def _leaning_fault(parameters: Parameters, state: State) -> Finding:
    if not state.gyro_measured:
        state.smooth_side_load_g = 0.0
        return CLEAR
    state.smooth_side_load_g = lagged(state.smooth_side_load_g, side_load_g(state), state.dt_s, 0.1)
    tilt_rad = acos(cos(state.belief[ROLL]) * cos(state.belief[PITCH]))
    if tilt_rad > parameters.max_tilt_rad:
        return Reason.TILT, degrees(tilt_rad)
    share = tipping_share(parameters, state.smooth_side_load_g, state.belief[PITCH])
    return (Reason.ROLLOVER, share) if share > TIPPING_SHARE else CLEAR


@kernel
def route_fault(parameters: Parameters, trajectory: Trajectory, state: State) -> Finding:
    error_m = corridor_error_m(parameters, trajectory, state)
    if error_m > parameters.max_cross_track_m:
        return Reason.CROSS_TRACK, error_m
    if heading_out_of_fence(parameters, trajectory, state):
        return Reason.FENCE, 0.0
    return steep_descent(parameters, state, BUMP_M_S2)


@kernel
def steep_descent(parameters: Parameters, state: State, bump_m_s2: float) -> Finding:
    if parameters.brake_force_n == 0:
        slope_rad = asin(slope_g(state.smooth_roll_rad, state.smooth_pitch_rad))
        return (Reason.NEEDS_BRAKE, degrees(slope_rad)) if slope_rad > FELT_LEVEL_RAD else CLEAR
    direction, roll_rad, pitch_rad = state.direction, state.belief[ROLL], state.belief[PITCH]
    lasting = braking_m_s2(parameters, direction, state.smooth_roll_rad, state.smooth_pitch_rad)
    if lasting < 0 or braking_m_s2(parameters, direction, roll_rad, pitch_rad) < -bump_m_s2:
        return Reason.TOO_STEEP, degrees(abs(pitch_rad))
    return CLEAR


@kernel
def reason_to_pause(parameters: Parameters, state: State) -> Finding:
    """These may clear, and then a person decides whether to go on."""
    if state.protective_stop:
        return Reason.PROTECTIVE_STOP, 0.0
    if state.broker_lost:
        return Reason.BROKER_LOST, 0.0
    if state.heading_error_rad != 0:
        return Reason.HEADING_WRONG, degrees(abs(state.heading_error_rad))
    if fixes_disagree(state):
        return Reason.FIXES_DISAGREE, state.fix_miss_m
    sigma_m = position_sigma_m(state)
    if sigma_m > parameters.max_position_sigma_m:
        return Reason.POSITION_UNCERTAIN, sigma_m
    return CLEAR


@kernel
def maneuver_fault(parameters: Parameters, state: State) -> Finding:
    if turning_out_of_fence(parameters, state):
        return Reason.FENCE, 0.0
    return steep_descent(parameters, state, BUMP_M_S2)


@kernel
def reason_to_end_maneuver(parameters: Parameters, state: State) -> Finding:
    """It steers by the clock, so its position matters only where there is a fence."""
    if parameters.fence_count > 0 and not (state.has_position and state.has_heading):
        return Reason.NO_POSITION, 0.0
    if parameters.fence_count > 0 and fixes_in_doubt(state):  # a crawl would spoil the run anyway
        return Reason.FIXES_DISAGREE, state.fix_miss_m
    if parameters.fence_count > 0 or state.protective_stop or state.broker_lost:
        return reason_to_pause(parameters, state)
    return CLEAR


@kernel
def reason_not_to_maneuver(parameters: Parameters, state: State) -> Finding:
    fenced_out = (Reason.FENCE, 0.0) if outside_fence(parameters, state) else CLEAR
    return first(reason_to_end_maneuver(parameters, state), fenced_out)


@kernel
def lacks_rtk(parameters: Parameters, state: State) -> bool:
    return parameters.source == Source.GNSS and not (state.had_fix and state.fix_age_s < RTK_AGE_S)


@kernel
def reason_to_stay(parameters: Parameters, trajectory: Trajectory, state: State) -> Finding:
    """Why a start or a resume is refused, wherever on the route the vehicle may be."""
    if state.route_number == 0 or len(trajectory.legs) == 0:
        return Reason.NO_ROUTE, 0.0
    header = trajectory.header[0]
    if header.problem == Reason.ROUTE_TOO_TIGHT:
        return Reason.ROUTE_TOO_TIGHT, float(header.problem_at_m)
    if header.problem == Reason.ROUTE_TOO_STEEP:
        return Reason.ROUTE_TOO_STEEP, float(header.problem_at_m)
    if header.problem != Reason.NONE:
        return Reason.ROUTE_UNFIT, float(header.problem_at_m)
    if state.phase == Phase.ROLLING or state.slipping:
        return Reason.STILL_MOVING, 0.0
    if state.rejected_fixes >= LASTING_FIXES:
        return Reason.FIXES_DISAGREE, state.fix_miss_m
    if lacks_rtk(parameters, state):
        return Reason.NO_RTK, 0.0
    if not state.has_position:
        return Reason.NO_POSITION, 0.0
    return reason_to_pause(parameters, state)
