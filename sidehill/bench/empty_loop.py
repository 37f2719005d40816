"""The baseline for lateness: a process that wakes as the control loop does, and does nothing."""

import json
import sys
import time
from itertools import islice

from controller.maths import TICK_S
from sidehill.service.realtime import PRIORITY, deadlines, raise_priority, settle_memory

if __name__ == "__main__":
    settle_memory()
    # Above the control loop, which runs on meanwhile and has no such rival in its own turns.
    if not raise_priority(PRIORITY + 1):
        raise_priority(PRIORITY)
    print(json.dumps(list(islice(deadlines(time.monotonic() + TICK_S, TICK_S), int(sys.argv[1])))))
