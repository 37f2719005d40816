"""An example for `bridge.board`, to copy: a board that speaks in lines and holds its own speed.

To the board:    T <timeout ms>      and      D <wheel mm/s> <steering mrad> <brake 0|1>
From the board:  R <clock ms> <left counts> <right counts> <battery mV> <flags>

Each line ends with *, the CRC-32 of what came before in eight hex digits, and a newline.
"""

import re
from typing import Any
from zlib import crc32

REPORT = re.compile(rb"(R (\d+) (-?\d+) (-?\d+) (\d+) (\d+))\*([0-9a-f]{8})\r?")
MAX_LINE_BYTES = 80
ESTOP, TIMED_OUT = 1, 2


class LineBoard:
    def __init__(self, port: Any, timeout_ms: int = 100) -> None:
        if not 30 <= timeout_ms <= 200:
            raise ValueError("timeout_ms should be from 30 to 200")
        self.bad_frames = 0
        self._port = port
        self._timeout_ms = timeout_ms
        self._pending = b""

    def read(self) -> dict[str, float] | None:
        """The newest report, if one has come. Noise on the line is no error."""
        *lines, rest = (self._pending + self._port.read()).split(b"\n")
        self._pending = rest[-MAX_LINE_BYTES:]
        report, flags = None, 0
        for line in lines:
            match = REPORT.fullmatch(line[-MAX_LINE_BYTES:])
            if not match or crc32(match[1]) != int(match[7], 16):
                self.bad_frames += 1
                continue
            clock_ms, left, right, battery_mv, line_flags = map(int, match.groups()[1:6])
            flags |= line_flags  # one that is raised for a single line must not be lost
            report = {
                "left_counts": left,
                "right_counts": right,
                "clock_s": clock_ms / 1000,
                "battery_v": battery_mv / 1000,
                "estop": bool(flags & ESTOP),
                "tripped": bool(flags & TIMED_OUT),
            }
        return report

    def write(self, speed_m_s: float, steer_rad: float, brake: bool) -> None:
        if brake:  # a board that has restarted is always braked before it drives again
            self._send(f"T {self._timeout_ms:.0f}")
        self._send(f"D {round(1000 * speed_m_s)} {round(1000 * steer_rad)} {int(brake)}")

    def _send(self, text: str) -> None:
        line = text.encode()
        self._port.write(b"%s*%08x\n" % (line, crc32(line)))
