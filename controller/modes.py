"""Which command leads from which mode to which. A pair that is missing is refused."""

import numpy as np

from controller.records import Command, Mode

NEXT_MODE = {
    (Mode.READY, Command.START): Mode.DRIVING,
    (Mode.ARRIVED, Command.START): Mode.DRIVING,
    (Mode.DRIVING, Command.PAUSE): Mode.PAUSED,
    (Mode.PAUSED, Command.PAUSE): Mode.PAUSED,
    (Mode.PAUSED, Command.RESUME): Mode.DRIVING,
    (Mode.STARTING, Command.STOP): Mode.STARTING,
    (Mode.READY, Command.STOP): Mode.READY,
    (Mode.DRIVING, Command.STOP): Mode.READY,
    (Mode.PAUSED, Command.STOP): Mode.READY,
    (Mode.ARRIVED, Command.STOP): Mode.READY,
    (Mode.FAULT, Command.RESET): Mode.READY,  # never back to driving
    (Mode.ESTOP, Command.RESET): Mode.READY,
}

REFUSED = -1
MODE_TABLE = np.array(
    [[NEXT_MODE.get((mode, command), REFUSED) for command in Command] for mode in Mode]
)
