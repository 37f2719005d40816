"""Screens each command, so that nothing stale, repeated or malformed reaches the vehicle."""

import asyncio
from collections.abc import Callable
from functools import partial

from sidehill import report
from sidehill.mqtt.incoming import (
    HALTS,
    Envelope,
    MalformedError,
    Order,
    read_command,
    read_envelope,
)
from sidehill.mqtt.outgoing import AckPayload
from sidehill.service.answers import Answer, lateness
from sidehill.service.dispatch import Dispatcher
from sidehill.service.vehicle import Vehicle

REMEMBERED_IDS = 10_000
MAX_WAITING = 32
RETAINED = Answer(
    "retained", "A retained command may be old, so it is ignored. Send it unretained."
)
BUSY = Answer("busy", "Too many commands are waiting. Send it again.")
NO_TICK = Answer("no_tick", "mqtt.require_tick is set, so echo a recent tick from state.")
OUTAGE = Answer("stale", "It may have been held up by an outage. Send it again once state arrives.")
ID_REUSED = Answer("id_reused", "Another command has had this id. Give each its own.")

Post = Callable[[AckPayload], None]


class Commands:
    def __init__(self, vehicle: Vehicle, dispatcher: Dispatcher) -> None:
        self._vehicle, self._dispatcher = vehicle, dispatcher
        self._waiting: set[asyncio.Task[Answer]] = set()
        self._seen: dict[str | int, tuple[int, Answer | asyncio.Task[Answer]]] = {}

    def receive(self, payload: bytes, retained: bool, fresh: bool, post: Post) -> None:
        """`fresh` is whether the link has lately been sound."""
        try:
            order = read_command(payload)
        except MalformedError as error:
            post(self._ack(read_envelope(payload), Answer("malformed", str(error))))
            return
        answer = (
            RETAINED if retained else self._earlier(order) or self._objection(order, fresh)
        ) or (self._carry_out(order, payload))
        if isinstance(answer, Answer):
            post(self._ack(order, answer))
        else:
            answer.add_done_callback(partial(self._post_when_done, order, post))

    def _earlier(self, order: Order) -> Answer | asyncio.Task[Answer] | None:
        """An e-stop always acts: whoever sends it from their shell's history means it."""
        if order.id not in self._seen or order.name == "estop":
            return None
        content, answer = self._seen[order.id]
        if content == _content(order):
            return answer
        return None if order.name in HALTS else ID_REUSED

    def _objection(self, order: Order, fresh: bool) -> Answer | None:
        """A halt is obeyed however late it comes."""
        if order.name in HALTS:
            return None
        if len(self._waiting) >= MAX_WAITING:
            return BUSY
        if not fresh:
            return OUTAGE
        if order.tick is None:
            strict = self._vehicle.settings.mqtt.require_tick and order.name != "load_route"
            return NO_TICK if strict else None
        return lateness(order.name, order.tick, self._vehicle.outputs.tick)

    def _carry_out(self, order: Order, payload: bytes) -> asyncio.Task[Answer]:
        if order.name == "load_route":
            task = asyncio.create_task(self._dispatcher.load_route(payload))
        else:
            task = asyncio.create_task(self._dispatcher.order(order.name, order.values))
        self._waiting.add(task)
        task.add_done_callback(partial(self._finish, order))
        if order.id is not None:
            self._seen[order.id] = _content(order), task
            if len(self._seen) > REMEMBERED_IDS:
                del self._seen[next(iter(self._seen))]
        return task

    def _finish(self, order: Order, task: asyncio.Task[Answer]) -> None:
        self._waiting.discard(task)
        if order.id in self._seen and self._seen[order.id][1] is task and not task.cancelled():
            self._seen[order.id] = _content(order), task.result()

    def _post_when_done(self, order: Order, post: Post, task: asyncio.Task[Answer]) -> None:
        if not task.cancelled():
            post(self._ack(order, task.result()))

    def _ack(self, envelope: Envelope, answer: Answer) -> AckPayload:
        return AckPayload(
            id=envelope.id,
            accepted=not answer.code,
            reason_code=answer.code,
            reason=answer.text,
            mode=report.outcome(self._vehicle.outputs)["mode"],
            at_m=answer.at_m,
        )


def _content(order: Order) -> int:
    """Without the tick, which a sender may refresh when it tries again."""
    return hash(order.model_dump_json(exclude={"tick"}))
