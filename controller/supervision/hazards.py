"""What bars the way from a given pose. Monitors ask of the real one, commands of a proposed one."""

from math import asin, degrees, radians

from controller.chassis.grip import braking_m_s2, slope_g, worst_pitch_rad
from controller.estimation.pose import Pose
from controller.jit import kernel
from controller.parameters import Parameters
from controller.reasons import CLEAR, Finding, Reason
from controller.route.fence import (
    corridor_error_m,
    fence_margin_m,
    heading_out_of_fence,
    stopping_m,
)
from controller.route.records import Station
from controller.route.trajectory import Trajectory
from controller.state import State

BUMP_M_S2 = 0.35  # 2° more than the brake holds cannot be put down to a bump
FELT_LEVEL_RAD = radians(2)  # bumps and a calibrated IMU's error come to less


@kernel
def route_hazard(
    parameters: Parameters, trajectory: Trajectory, state: State, pose: Pose, station: Station
) -> Finding:
    error_m = corridor_error_m(parameters, trajectory, pose, station)
    if error_m > parameters.max_cross_track_m:
        return Reason.CROSS_TRACK, error_m
    direction = trajectory.legs[station.leg].direction
    if parameters.fence_count > 0:
        stop_m = stopping_m(parameters, state.ground, direction * abs(state.estimate.speed_m_s))
        margin_m = fence_margin_m(parameters, state.estimate)
        if heading_out_of_fence(parameters, trajectory, pose, station, stop_m, margin_m):
            return Reason.FENCE, 0.0
    return steep_descent(parameters, state, direction, BUMP_M_S2)


@kernel
def steep_descent(
    parameters: Parameters, state: State, direction: float, bump_m_s2: float
) -> Finding:
    ground, estimate = state.ground, state.estimate
    if parameters.brake_force_n == 0:
        slope_rad = asin(slope_g(ground.smooth_roll_rad, ground.smooth_pitch_rad))
        slope_rad += ground.doubt_rad
        return (Reason.NEEDS_BRAKE, degrees(slope_rad)) if slope_rad > FELT_LEVEL_RAD else CLEAR
    lasting_rad = worst_pitch_rad(ground, direction, ground.smooth_pitch_rad)
    now_rad = worst_pitch_rad(ground, direction, estimate.pitch_rad)
    lasting = braking_m_s2(parameters, direction, ground.smooth_roll_rad, lasting_rad)
    now = braking_m_s2(parameters, direction, estimate.roll_rad, now_rad)
    if lasting < 0 or now < -bump_m_s2:
        return Reason.TOO_STEEP, degrees(abs(now_rad))
    return CLEAR
