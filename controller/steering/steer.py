"""Chooses the law, and keeps the steering still when there is nothing to steer."""

from controller.jit import kernel
from controller.maths import clamp
from controller.parameters import Law, Parameters
from controller.records import Mode
from controller.route.trajectory import Trajectory
from controller.state import SPEED, Phase, State
from controller.steering.published import pure_pursuit_rad, stanley_rad
from controller.steering.slip_stanley import model_servo, slip_stanley_rad
from controller.supervision.maneuver import maneuver_steer_rad


@kernel
def steer(parameters: Parameters, trajectory: Trajectory, state: State) -> None:
    # A vehicle that is still sliding on its brake keeps steering, if it can see.
    sliding = state.phase == Phase.SETTLING and abs(state.belief[SPEED]) > 0.1
    driven = state.phase == Phase.PRELOADING or state.phase == Phase.ROLLING
    if state.mode == Mode.MANUAL:
        state.steer_rad, state.gravity_steer_rad = state.manual_steer_rad, 0.0
    elif state.mode == Mode.MANEUVER:
        state.steer_rad, state.gravity_steer_rad = maneuver_steer_rad(parameters, state), 0.0
    elif state.on_route and (driven or sliding) and not (state.blind or state.cannot_steer):
        state.gravity_steer_rad = 0.0
        if parameters.law == Law.SLIP_STANLEY:
            steer_rad = slip_stanley_rad(parameters, trajectory, state)
        elif parameters.law == Law.PURE_PURSUIT:
            steer_rad = pure_pursuit_rad(parameters, trajectory, state)
        else:
            steer_rad = stanley_rad(parameters, trajectory, state, parameters.law != Law.STANLEY)
        state.steer_rad = clamp(steer_rad, parameters.max_steer_rad)
    model_servo(parameters, state)
