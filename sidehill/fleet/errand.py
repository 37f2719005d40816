"""What the planning worker is asked for an order, and what it answers."""

from dataclasses import dataclass
from typing import NamedTuple

from config.route import Route
from config.settings import Fleet
from controller.course import Course
from controller.tracking import MISS_M
from sidehill.fleet.messages import Edge, Node

LOOK_AHEAD_M = 0.3  # the steering reads the route this far ahead,
LOOK_AHEAD_S = 0.5  # and further with speed


class Standing(NamedTuple):
    """A route that begins where the vehicle stands."""

    place: complex
    heading_rad: float | None  # unless it is only a guess


class UnderWay(NamedTuple):
    """A route that carries on from the one in force."""

    course: Course
    route: Route
    ahead: list[tuple[Node, float]]  # the base, and how far along each of its nodes lies
    keep_m: float  # the path up to here may not change


@dataclass(frozen=True)
class Errand:
    name: str
    nodes: list[Node]  # released; the first is where the vehicle, or the old base's end, is
    edges: list[Edge]
    start: Standing | UnderWay


class Plot(NamedTuple):
    nodes_m: list[float]  # along the route, of each node that is still to be traversed
    parts_m: float  # where it leaves the old route; infinite if it never does
    entry_m_s: float  # the speed that it has to be down to by then

    def can_be_joined(self, progress_m: float, speed_m_s: float, accel_m_s2: float) -> bool:
        slowing_m = max(speed_m_s**2 - self.entry_m_s**2, 0.0) / (2 * accel_m_s2)
        return progress_m + max(LOOK_AHEAD_M + LOOK_AHEAD_S * speed_m_s, slowing_m) < self.parts_m


def reach_m(fleet: Fleet, node: Node) -> float:
    """By the standard, 0 leaves it to the vehicle."""
    return node.position.allowed_deviation_xy or fleet.deviation_m


def goes_nowhere(nodes: list[Node], edges: list[Edge]) -> bool:
    curves = (edge.trajectory.control_points for edge in edges if edge.trajectory)
    places = [node.position.place for node in nodes]
    places += (complex(point.x, point.y) for curve in curves for point in curve)
    return all(abs(place - places[0]) < MISS_M for place in places)
