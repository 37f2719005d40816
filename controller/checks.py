"""What makes the vehicle halt, or refuse to set off. Each check only reports."""

from math import acos, cos, degrees

from controller.course import Course
from controller.estimator.fixes import fixes_disagree
from controller.estimator.update import position_sigma_m
from controller.grip import braking_m_s2
from controller.jit import kernel
from controller.parameters import Parameters, Source
from controller.reasons import CLEAR, Finding, Reason
from controller.records import Inputs
from controller.state import PITCH, ROLL, Phase, State

STALE_S = 0.1
POWER_UP_S = 4.0  # a bootloader alone takes 1.4 s
ARMING_S = 3.0
ROLL_BACK_M = 0.04
STALL_S = 2.5
SLIPPING_S = 5.0  # longer, and speed by the accelerometer alone cannot be steered by
RTK_AGE_S = 1.5
BUMP_M_S2 = 0.35  # 2° more than the brake holds cannot be put down to a bump


@kernel
def sensor_fault(state: State) -> Finding:
    """After one of these the estimate cannot be steered or slowed by."""
    if state.bad_value:
        return Reason.BAD_VALUE, 0.0
    if state.imu_age_s > (STALE_S if state.has_imu else POWER_UP_S):
        return Reason.IMU_STALE, state.imu_age_s
    if state.board_age_s > (STALE_S if state.has_wheels else POWER_UP_S):
        return Reason.BOARD_STALE, state.board_age_s
    return CLEAR


@kernel
def drive_fault(parameters: Parameters, state: State) -> Finding:
    """After one of these the motor cannot be left to stop the vehicle."""
    if state.phase == Phase.PRELOADING and state.phase_s > ARMING_S and not state.board_armed:
        return Reason.NOT_ARMED, 0.0
    if state.phase != Phase.ROLLING:
        return CLEAR
    if not state.board_armed:
        return Reason.NOT_ARMED, 0.0
    if state.retreat_m > ROLL_BACK_M + parameters.count_m:
        return Reason.ROLLED_BACK, state.retreat_m
    if state.slipped_s > SLIPPING_S:
        return Reason.NO_TRACTION, 0.0
    if state.stalled_s > STALL_S:
        spinning = (
            state.slipped_s > 0 or state.direction * state.wheel_speed_m_s > 0.5 * state.target_m_s
        )
        return (Reason.NO_TRACTION if spinning else Reason.STALLED), 0.0
    return CLEAR


@kernel
def standing_fault(parameters: Parameters, state: State, inputs: Inputs) -> Finding:
    """Faults in any mode, which leave the vehicle able to stop under control."""
    tilt_rad = acos(cos(state.belief[ROLL]) * cos(state.belief[PITCH]))
    if state.gyro_measured and tilt_rad > parameters.max_tilt_rad:
        return Reason.TILT, degrees(tilt_rad)
    if inputs.operator_lost:
        return Reason.OPERATOR_LOST, 0.0
    return CLEAR


@kernel
def route_fault(parameters: Parameters, state: State) -> Finding:
    if abs(state.cross_track_m) > parameters.max_cross_track_m:
        return Reason.CROSS_TRACK, abs(state.cross_track_m)
    return steep_descent(parameters, state, state.direction)


@kernel
def steep_descent(parameters: Parameters, state: State, direction: float) -> Finding:
    roll_rad, pitch_rad = state.belief[ROLL], state.belief[PITCH]
    lasting = braking_m_s2(parameters, direction, state.smooth_roll_rad, state.smooth_pitch_rad)
    if lasting < 0 or braking_m_s2(parameters, direction, roll_rad, pitch_rad) < -BUMP_M_S2:
        return Reason.TOO_STEEP, degrees(abs(pitch_rad))
    return CLEAR


@kernel
def position_doubt(parameters: Parameters, state: State) -> Finding:
    """Reasons to pause: they may clear, and then a person decides whether to go on."""
    if state.heading_error_rad != 0:
        return Reason.HEADING_WRONG, degrees(abs(state.heading_error_rad))
    if fixes_disagree(state):
        return Reason.FIXES_DISAGREE, state.fix_miss_m
    sigma_m = position_sigma_m(state)
    if sigma_m > parameters.max_position_sigma_m:
        return Reason.POSITION_UNCERTAIN, sigma_m
    return CLEAR


@kernel
def lacks_rtk(parameters: Parameters, state: State) -> bool:
    return parameters.source == Source.GNSS and not (state.had_fix and state.fix_age_s < RTK_AGE_S)


@kernel
def reason_to_stay(parameters: Parameters, course: Course, state: State) -> Finding:
    """Why a start or a resume is refused, wherever on the route the vehicle may be."""
    if state.route_number == 0 or len(course.legs) == 0:
        return Reason.NO_ROUTE, 0.0
    header = course.header[0]
    if header.problem == Reason.ROUTE_TOO_TIGHT:
        return Reason.ROUTE_TOO_TIGHT, float(header.problem_at_m)
    if header.problem == Reason.ROUTE_TOO_STEEP:
        return Reason.ROUTE_TOO_STEEP, float(header.problem_at_m)
    if state.phase == Phase.ROLLING:
        return Reason.STILL_MOVING, 0.0
    if state.rejected_fixes >= 3:
        return Reason.FIXES_DISAGREE, state.fix_miss_m
    if lacks_rtk(parameters, state):
        return Reason.NO_RTK, 0.0
    if not state.has_position:
        return Reason.NO_POSITION, 0.0
    return position_doubt(parameters, state)
