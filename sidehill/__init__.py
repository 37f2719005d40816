"""Keeps an AGV within centimetres of its route on sloped ground."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sidehill.simulation.api import Simulation

__all__ = ["Simulation"]


def __getattr__(name: str) -> "type[Simulation]":
    """Loaded when asked for: the command line and the control process must not pay for it."""
    if name not in __all__:
        raise AttributeError(f"module 'sidehill' has no attribute {name!r}")
    from sidehill.simulation.api import Simulation

    return Simulation
