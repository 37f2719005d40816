"""The speed to aim for, tick by tick, along the direction of travel."""

from math import atan, radians, sin, sqrt

from controller.chassis.grip import braking_m_s2, speed_limit_m_s
from controller.estimation.fixes import fixes_in_doubt
from controller.jit import kernel
from controller.maths import G_M_S2, clamp
from controller.parameters import Parameters
from controller.reasons import Reason
from controller.records import Mode
from controller.route.ground import (
    contacts_on_plane,
    map_disagrees,
    pitch_trend_rad_per_m,
    stance_on,
)
from controller.route.tracking import remaining_m
from controller.route.trajectory import Trajectory, place_at
from controller.state import SPEED, State
from controller.supervision.maneuver import maneuver_target_m_s
from controller.supervision.manual import manual_target_m_s

CRAWL_M_S = 0.25
CREEP_M_S = 0.015
EASE_S = 0.25
MAX_LEAD_M_S = 0.3
HALT_M_S2 = 1.0
URGENT_HALT_M_S2 = 2.0
TREND_REACH_M = 2.5
MAX_TREND_RAD = radians(4)  # a ramp's edge says nothing of the ground beyond it
WARY_M_S = 0.5
LOOK_AHEAD_S = (0.7, 1.5, 3.0)


@kernel
def next_target_m_s(parameters: Parameters, trajectory: Trajectory, state: State) -> float:
    wanted_m_s = 0.0
    if state.going and state.mode == Mode.MANEUVER:
        wanted_m_s = maneuver_target_m_s(parameters, state)
    elif state.going and state.by_hand:
        wanted_m_s = manual_target_m_s(parameters, state)
    elif state.going:
        wanted_m_s = _wanted_m_s(parameters, trajectory, state)
    if state.speed_limit_m_s > 0:
        wanted_m_s = min(wanted_m_s, state.speed_limit_m_s)
    target_m_s = state.target_m_s
    if wanted_m_s < target_m_s:
        return max(wanted_m_s, target_m_s - _slowing_m_s2(parameters, state) * state.dt_s)
    # A target that runs away from a vehicle that cannot follow only spins its wheels.
    reachable_m_s = max(state.direction * state.belief[SPEED], 0.0) + MAX_LEAD_M_S
    gap_m_s = min(wanted_m_s, reachable_m_s) - target_m_s
    ease_s = max(EASE_S, state.dt_s)
    return float(target_m_s + min(parameters.accel_m_s2, gap_m_s / ease_s) * state.dt_s)


@kernel
def gaining_m_s2(parameters: Parameters) -> float:
    """How fast it gathers speed, given that the target may lead it by only so much."""
    return min(parameters.accel_m_s2, MAX_LEAD_M_S / (EASE_S + parameters.drive_response_s))


@kernel
def halting_m_s2(parameters: Parameters, state: State, urgent: bool) -> float:
    """As hard as the stop distance needs, but leaving the tyres the grip to hold their line."""
    roll_rad = atan(state.smooth_side_load_g)
    tyres = braking_m_s2(parameters, state.direction, roll_rad, state.smooth_pitch_rad)
    tyres += G_M_S2 * parameters.rolling_resistance
    motor = parameters.max_force_n / parameters.mass_kg
    motor -= state.direction * G_M_S2 * sin(state.smooth_pitch_rad)
    needed = parameters.max_speed_m_s**2 / (1.5 * parameters.stop_distance_m)
    wanted = max(URGENT_HALT_M_S2 if urgent else HALT_M_S2, needed)
    return max(min(0.8 * tyres, 0.8 * motor, wanted), 1.5 * parameters.accel_m_s2)


@kernel
def _slowing_m_s2(parameters: Parameters, state: State) -> float:
    if state.mode == Mode.DRIVING and fixes_in_doubt(state):
        return halting_m_s2(parameters, state, False)
    if state.mode == Mode.DRIVING:  # harder braking would take the grip that holds the line
        return 1.5 * parameters.accel_m_s2
    asked = state.reason == Reason.PAUSE_COMMAND or state.reason == Reason.STOP_COMMAND
    unhurried = state.mode == Mode.MANUAL or state.mode == Mode.MANEUVER
    return halting_m_s2(parameters, state, not (asked or unhurried))


@kernel
def _wanted_m_s(parameters: Parameters, trajectory: Trajectory, state: State) -> float:
    lead_m = state.target_m_s * parameters.drive_response_s
    leg = trajectory.legs[state.leg]
    here = place_at(trajectory.points, leg, state.along_m)
    wanted_m_s = min(
        here.speed_m_s,
        place_at(trajectory.points, leg, state.along_m + lead_m).speed_m_s,
        _approach_m_s(parameters, remaining_m(trajectory, state) - lead_m),
        speed_limit_m_s(
            parameters,
            state.direction,
            state.smooth_roll_rad,
            state.smooth_pitch_rad,
            here.curvature_per_m,
        ),
    )
    if not here.mapped or map_disagrees(state):
        wanted_m_s = min(wanted_m_s, _limit_on_plane_m_s(parameters, trajectory, state))
    if not state.heading_confirmed or fixes_in_doubt(state):
        wanted_m_s = min(wanted_m_s, CRAWL_M_S)
    return max(wanted_m_s, CREEP_M_S) if remaining_m(trajectory, state) > 0 else 0.0


@kernel
def _approach_m_s(parameters: Parameters, distance_m: float) -> float:
    """Constant deceleration, easing into a final approach that the speed loop can follow."""
    easing_m_s = 2 * parameters.accel_m_s2 / parameters.speed_gain_per_s
    return sqrt(2 * parameters.accel_m_s2 * max(distance_m, 0.0) + easing_m_s**2) - easing_m_s


@kernel
def _limit_on_plane_m_s(parameters: Parameters, trajectory: Trajectory, state: State) -> float:
    """With no map, suppose that this slope goes on, and slow for where the route turns down it."""
    # A descent that steepens may pass what the brake holds, and only a slow vehicle stops short.
    steeper_rad = state.smooth_pitch_rad + clamp(
        pitch_trend_rad_per_m(state) * TREND_REACH_M, MAX_TREND_RAD
    )
    limit_m_s = max(
        speed_limit_m_s(parameters, state.direction, state.smooth_roll_rad, steeper_rad, 0.0),
        WARY_M_S,
    )
    for ahead_s in LOOK_AHEAD_S:
        ahead_m = min(ahead_s * state.target_m_s, max(remaining_m(trajectory, state), 0.0))
        place = place_at(trajectory.points, trajectory.legs[state.leg], state.along_m + ahead_m)
        stance = stance_on(parameters, contacts_on_plane(parameters, state, place.heading_rad))
        there_m_s = speed_limit_m_s(
            parameters, state.direction, stance.roll_rad, stance.pitch_rad, place.curvature_per_m
        )
        limit_m_s = min(limit_m_s, sqrt(there_m_s**2 + 2 * parameters.accel_m_s2 * ahead_m))
    return limit_m_s
