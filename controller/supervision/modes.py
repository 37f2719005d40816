"""Which command leads from which mode to which. A pair that is missing is refused."""

import numpy as np

from controller.jit import kernel
from controller.reasons import Finding
from controller.records import Command, Mode
from controller.supervision.records import Supervisor

IDLE = (Mode.READY, Mode.PAUSED, Mode.ARRIVED)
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
    (Mode.READY, Command.REJOIN): Mode.DRIVING,
    (Mode.MANUAL, Command.MANUAL): Mode.MANUAL,
    (Mode.MANUAL, Command.PAUSE): Mode.READY,
    (Mode.MANUAL, Command.STOP): Mode.READY,
    (Mode.READY, Command.MANEUVER): Mode.MANEUVER,
    (Mode.MANEUVER, Command.PAUSE): Mode.READY,
    (Mode.MANEUVER, Command.STOP): Mode.READY,
    **{(mode, Command.MANUAL): Mode.MANUAL for mode in IDLE},
    **{(mode, Command.SET_POSE): Mode.READY for mode in IDLE},
    **{(mode, Command.SET_PAYLOAD): mode for mode in (*IDLE, Mode.FAULT, Mode.ESTOP)},
    **{(mode, Command.LIMIT_SPEED): mode for mode in Mode},
}

REFUSED = -1
MODE_TABLE = np.array(
    [[NEXT_MODE.get((mode, command), REFUSED) for command in Command] for mode in Mode]
)


@kernel
def set_mode(supervisor: Supervisor, mode: int, why: Finding) -> None:
    supervisor.mode, supervisor.may_resume = mode, False
    supervisor.reason, supervisor.reason_value = why
