"""When a simulated run is over."""

import numpy as np

from controller.course import Course
from controller.records import Mode, Outputs
from hil.verdict import Observed

START_UP_S = 15.0
SETTLING_S = 15.0


def patience_s(course: Course) -> float:
    """Long enough to crawl the whole route."""
    slowest_m_s = np.clip(course.points["speed_m_s"], 0.02, 0.1).mean()
    return float(2 * course.header[0].length_m / slowest_m_s + 30 * len(course.legs))


class Ending:
    """It has halted and stood for `parked_s`, or has plainly failed to start, arrive or stop."""

    def __init__(self, t_s: float, parked_s: float, driving_s: float) -> None:
        self._began_s = self._busy_s = t_s
        self._parked_s, self._driving_s = parked_s, driving_s
        self._started = False

    def has_come(self, t_s: float, outputs: Outputs, observed: Observed) -> bool:
        self._started = self._started or outputs.mode not in (Mode.STARTING, Mode.READY)
        if observed.counting_down:
            self._began_s = self._busy_s = t_s
            return False
        if not self._started:
            return t_s > self._began_s + START_UP_S
        if outputs.mode == Mode.DRIVING:
            self._busy_s = t_s
            return t_s > self._began_s + self._driving_s
        settled = outputs.parked or t_s > self._busy_s + self._parked_s + 3
        return (settled and observed.parked_s >= self._parked_s) or t_s > self._busy_s + SETTLING_S
