"""The board's clock, mapped onto the host's."""

import math

WRAP_US = 1 << 32

# When the two 100 Hz rhythms slip past each other, a report arrives a whole period sooner
# than the one before. Stamps trail arrivals by more than that, so that none has to be cut short.
TRAIL_S = 0.013
MAX_STRETCH = 0.008  # a resonator's 0.5 %, and some more to catch up with
MAX_ERROR_S = 0.01  # a report that was held up says little about the clock
SHORTEST_MEMORY = 100  # reports
LONGEST_MEMORY = 3000
LATE_S = 0.05
MAX_LATE_REPORTS = 50


class BoardClock:
    """Fits a line to arrival times. Stamps move by the board's intervals, scaled to that line."""

    def __init__(self) -> None:
        self._clock_us: int | None = None
        self._stamp_s = -math.inf
        self._rate_error = 0.0
        self._memory = SHORTEST_MEMORY
        self._late_reports = 0

    def restart(self) -> None:
        """Notes that the board's clock has begun anew."""
        self._clock_us = None

    def stamp(self, clock_us: int, now_s: float) -> float:
        """The host's time for a reading of the board's clock that has just arrived."""
        previous_us, self._clock_us = self._clock_us, clock_us
        if previous_us is None or self._late_reports > MAX_LATE_REPORTS:
            return self._anchor(now_s)
        interval_s = (clock_us - previous_us) % WRAP_US * 1e-6
        error_s = now_s - TRAIL_S - self._stamp_s - interval_s * (1 + self._rate_error)
        self._late_reports = self._late_reports + 1 if error_s > LATE_S else 0

        # The gains of a least-squares line through the last `memory` reports.
        error_s = min(max(error_s, -MAX_ERROR_S), MAX_ERROR_S)
        memory = self._memory = min(self._memory + 1, LONGEST_MEMORY)
        drift = error_s / max(interval_s, MAX_ERROR_S)
        self._rate_error = _limit(self._rate_error + 6 * drift / memory**2)
        stamp_s = self._stamp_s + interval_s * (1 + _limit(self._rate_error + 4 * drift / memory))
        if not self._stamp_s < stamp_s < now_s + MAX_ERROR_S:
            return self._anchor(now_s)
        self._stamp_s = min(stamp_s, now_s)
        return self._stamp_s

    def _anchor(self, now_s: float) -> float:
        self._memory = SHORTEST_MEMORY
        self._late_reports = 0
        self._stamp_s = now_s - min(TRAIL_S, (now_s - self._stamp_s) / 2)
        return self._stamp_s


def _limit(stretch: float) -> float:
    return min(max(stretch, -MAX_STRETCH), MAX_STRETCH)
