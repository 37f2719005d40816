"""What a payload does to the mass and the centre of gravity that the limits rest on."""

from controller.jit import kernel
from controller.parameters import Parameters


@kernel
def carry(parameters: Parameters, payload_kg: float, height_m: float) -> None:
    """The step calls this on every tick, so that these two parameters remember nothing."""
    parameters.mass_kg = parameters.bare_mass_kg + payload_kg
    rise_m = (height_m - parameters.bare_cg_height_m) * payload_kg / parameters.mass_kg
    parameters.cg_height_m = parameters.bare_cg_height_m + rise_m
