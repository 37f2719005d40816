"""The step: one Inputs record in, one Outputs record out, and nothing else consulted."""

from math import isfinite, sqrt

from config.layout import Floats, Table
from controller.chassis.payload import carry
from controller.estimation.estimator import estimate, position_sigma_m
from controller.estimation.sensing import sense
from controller.jit import entry, kernel
from controller.parameters import Parameters
from controller.reasons import Caution, Reason
from controller.records import Inputs, Mode, Outputs
from controller.route.ground import follow_ground, map_disagrees
from controller.route.tracking import track
from controller.route.trajectory import Trajectory
from controller.speed.phases import drive
from controller.state import (
    FIX_LATENCY,
    GYRO_BIAS,
    GYRO_ERROR,
    PITCH,
    ROLL,
    SIDE_COMPLIANCE,
    SIDE_SPEED,
    SPEED,
    WHEEL_ERROR,
    YAW,
    Phase,
    State,
    X,
    Y,
)
from controller.steering.steer import steer
from controller.supervision.maneuver import report_maneuver
from controller.supervision.monitors import lacks_rtk
from controller.supervision.supervisor import supervise, take_route


@entry
def step(
    parameters: Table,
    header: Table,
    legs: Table,
    points: Table,
    heights_m: Floats,
    state: Table,
    inputs: Table,
    outputs: Table,
) -> None:
    """Records come as arrays of one, and the trajectory in its parts: numba takes those fastest."""
    _tick(
        parameters[0], Trajectory(header, legs, points, heights_m), state[0], inputs[0], outputs[0]
    )


@kernel
def _tick(
    parameters: Parameters, trajectory: Trajectory, state: State, inputs: Inputs, outputs: Outputs
) -> None:
    carry(parameters, state.payload_kg, state.payload_height_m)
    sense(parameters, state, inputs)
    estimate(parameters, state, inputs)
    take_route(parameters, trajectory, state, inputs)
    follow_ground(parameters, trajectory, state)
    track(trajectory, state)
    outputs.verdict, outputs.verdict_value = supervise(parameters, trajectory, state, inputs)
    drive(parameters, trajectory, state)
    steer(parameters, trajectory, state)
    if not isfinite(state.force_n + state.steer_rad):
        _fail_safe(state)
    outputs.tick, outputs.t_s = inputs.tick, state.t_s
    _report_command(state, outputs)
    _report_pose(state, outputs)
    _report_route(parameters, trajectory, state, outputs)
    _report_learning(state, outputs)
    _report_health(state, outputs)
    report_maneuver(parameters, state, outputs)
    outputs.warnings = _warnings(parameters, state)


@kernel
def _fail_safe(state: State) -> None:
    """No known input leads here. If one does, it still must not reach the motor."""
    state.mode, state.reason, state.phase = Mode.FAULT, Reason.BAD_VALUE, Phase.PARKED
    state.force_n = state.steer_rad = state.mass_kg = state.trim_rad = 0.0
    state.servo_rad = state.smooth_servo_rad = state.smooth_bank = 0.0
    state.steer_history_rad[:] = 0.0


@kernel
def _report_command(state: State, outputs: Outputs) -> None:
    outputs.mode = state.mode
    outputs.reason, outputs.reason_value = state.reason, state.reason_value
    outputs.steer_rad, outputs.gravity_steer_rad = state.steer_rad, state.gravity_steer_rad
    outputs.force_n = state.force_n
    outputs.brake = state.phase != Phase.ROLLING
    outputs.arm = state.phase == Phase.PRELOADING and not state.board_armed
    outputs.parked = state.phase == Phase.PARKED
    outputs.payload_kg, outputs.payload_height_m = state.payload_kg, state.payload_height_m
    outputs.speed_limit_m_s = state.speed_limit_m_s


@kernel
def _report_pose(state: State, outputs: Outputs) -> None:
    belief = state.belief
    for axis, metres in enumerate((belief[X], belief[Y], state.height_m)):
        outputs.position_m[axis] = metres
    for axis, index in enumerate((ROLL, PITCH, YAW)):
        outputs.rpy_rad[axis] = belief[index]
    for axis, angle_rad in enumerate((state.ground_roll_rad, state.ground_pitch_rad, belief[YAW])):
        outputs.ground_rpy_rad[axis] = angle_rad
    for wheel in range(4):
        outputs.contacts_m[wheel] = state.contacts_m[wheel]
    outputs.twist_m, outputs.on_map = state.twist_m, state.on_map
    outputs.speed_m_s, outputs.side_speed_m_s = belief[SPEED], belief[SIDE_SPEED]
    outputs.position_sigma_m = position_sigma_m(state)
    outputs.heading_sigma_rad = sqrt(state.covariance[YAW, YAW])
    outputs.has_position = state.has_position
    outputs.heading_confirmed = state.heading_confirmed


@kernel
def _report_route(
    parameters: Parameters, trajectory: Trajectory, state: State, outputs: Outputs
) -> None:
    outputs.progress_m = (
        trajectory.legs[state.leg].start_m + state.along_m if state.on_route else 0.0
    )
    outputs.route_number, outputs.lap = state.route_number, state.lap
    outputs.stop = trajectory.legs[state.leg].stop if state.at_stop else 0
    outputs.cross_track_m = state.cross_track_m
    outputs.target_speed_m_s = state.direction * state.target_m_s
    if parameters.board_holds_speed:  # its loop learns of a hill only by rolling back down it
        outputs.target_speed_m_s += state.direction * parameters.speed_gain_per_s * state.retreat_m


@kernel
def _report_learning(state: State, outputs: Outputs) -> None:
    belief = state.belief
    outputs.rear_compliance_rad_per_g = belief[SIDE_COMPLIANCE]
    outputs.steering_offset_rad = state.steering_offset_rad
    outputs.wheel_scale = 1 + belief[WHEEL_ERROR]
    for axis in range(3):
        outputs.gyro_bias_rad_s[axis] = belief[GYRO_BIAS + axis]
    for axis in range(2):
        outputs.gyro_leak[axis] = belief[GYRO_ERROR + axis]
    outputs.gyro_scale = 1 / (1 - belief[GYRO_ERROR + 2])
    outputs.effective_mass_kg = state.mass_kg
    outputs.fix_latency_s = belief[FIX_LATENCY]


@kernel
def _report_health(state: State, outputs: Outputs) -> None:
    outputs.imu_age_s, outputs.board_age_s = state.imu_age_s, state.board_age_s
    outputs.fix_age_s, outputs.fix_quality = state.fix_age_s, state.fix_quality
    outputs.battery_v, outputs.had_fix = state.battery_v, state.had_fix


@kernel
def _warnings(parameters: Parameters, state: State) -> int:
    return (
        Caution.MAP_DISAGREES.value * map_disagrees(state)
        + Caution.WHEEL_SLIP.value * state.slipping
        + Caution.FIXES_REJECTED.value * (state.rejected_fixes > 0)
        + Caution.NO_RTK.value * lacks_rtk(parameters, state)
    )
