"""The control process as the I/O process sees it: its latest tick, and a way to command it."""

import asyncio
from collections import Counter
from collections.abc import Callable
from itertools import count

from config.errors import InputError
from config.layout import Record
from controller.reasons import explain
from controller.records import Command, Inputs, Outputs
from drivers.samples import Fix
from sidehill.service.messages import Channel, Heartbeat, Notice, Order, Quit, Tick

HEARTBEAT_S = 0.1
ANSWER_TIMEOUT_S = 2.0
LATENESS_STEP_MS = 0.01
MAX_LATENESS_MS = 1000.0

Refusal = tuple[str, str]  # a code and a sentence, both empty when it was accepted
ACCEPTED = ("", "")
NOT_RUNNING = ("not_running", "The control loop is not running. Send it again once state arrives.")
NO_ANSWER = ("no_answer", "The control loop did not answer. Check state before going on.")
OVERRULED = ("overruled", "A later stop, pause or e-stop came before this was carried out.")


class Vehicle:
    def __init__(self, channel: Channel, tell: Callable[[str], None]) -> None:
        self._channel, self._tell = channel, tell
        self._inputs, self._outputs = Record[Inputs](Inputs), Record[Outputs](Outputs)
        self.inputs, self.outputs = self._inputs.fields, self._outputs.fields
        self.ticks = self.missed_ticks = 0
        self.ticked = asyncio.Event()
        self._lateness: Counter[int] = Counter()
        self._serials = count(1)
        self._waiting: dict[int, asyncio.Future[Refusal]] = {}
        self._turn = asyncio.Lock()
        self._halts = 0
        self._quitting = False
        self._error: InputError | None = None

    async def attend(self) -> None:
        """Follow the control process and vouch for this one, until it has left."""
        loop = asyncio.get_running_loop()
        loop.add_reader(self._channel.socket, self._receive)
        try:
            while not self._channel.closed:
                if self.ticks or self._quitting:
                    self._channel.send(Quit() if self._quitting else Heartbeat())
                await asyncio.sleep(HEARTBEAT_S)
        finally:
            loop.remove_reader(self._channel.socket)
        if self._error:
            raise self._error

    def quit(self) -> None:
        self._quitting = True
        self._channel.send(Quit())

    def give_fix(self, fix: Fix) -> None:
        if self.ticks:
            self._channel.send(fix)

    async def order(self, name: str) -> Refusal:
        return await (self._estop() if name == "estop" else self._command(Command[name.upper()]))

    async def _estop(self) -> Refusal:
        """It waits behind nothing, and nothing that was waiting may undo it."""
        self._halts += 1
        refusal = await self._ask(Command.NONE, estop=True)
        return refusal if refusal in (NOT_RUNNING, NO_ANSWER) else ACCEPTED

    async def _command(self, command: Command) -> Refusal:
        """One at a time, in order. A halt sweeps aside whatever is still waiting to move it."""
        halting = command in (Command.PAUSE, Command.STOP)
        self._halts += halting
        halts = self._halts
        async with self._turn:
            if halts != self._halts and not halting:
                return OVERRULED
            if self._quitting:
                return NOT_RUNNING
            return await self._ask(command, estop=False)

    def lateness_p99_ms(self) -> float:
        allowed = self._lateness.total() // 100
        for steps in sorted(self._lateness, reverse=True):
            allowed -= self._lateness[steps]
            if allowed < 0:
                return round(steps * LATENESS_STEP_MS, 2)
        return 0.0

    async def _ask(self, command: Command, estop: bool) -> Refusal:
        serial = next(self._serials)
        if not ((self.ticks or estop) and self._channel.send(Order(serial, command, estop))):
            return NOT_RUNNING
        self._waiting[serial] = answer = asyncio.Future[Refusal]()
        try:
            return await asyncio.wait_for(answer, ANSWER_TIMEOUT_S)
        except TimeoutError:
            return NO_ANSWER
        finally:
            del self._waiting[serial]

    def _receive(self) -> None:
        for message, _ in self._channel.receive():
            if isinstance(message, Tick):
                self._take(message)
            elif isinstance(message, Notice) and message.fatal:
                self._error = InputError(message.text)
            elif isinstance(message, Notice):
                self._tell(message.text)

    def _take(self, tick: Tick) -> None:
        self._inputs.memory[:], self._outputs.memory[:] = tick.inputs, tick.outputs
        self.ticks, self.missed_ticks = tick.ticks, tick.missed
        lateness_ms = min(1000 * self.inputs.lateness_s, MAX_LATENESS_MS)
        self._lateness[round(lateness_ms / LATENESS_STEP_MS)] += 1
        for serial in tick.serials:
            if (answer := self._waiting.get(serial)) and not answer.done():
                answer.set_result(explain(self.outputs.verdict, self.outputs.verdict_value))
        self.ticked.set()
