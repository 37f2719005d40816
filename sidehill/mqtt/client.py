"""One connection to the broker after another, for as long as the service runs."""

import asyncio
import json
import logging
import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import aiomqtt

from config.settings import Mqtt
from controller.maths import TICK_S
from sidehill import report
from sidehill.mqtt.payloads import CommandPayload, Envelope, FixPayload, MalformedError, parse
from sidehill.service.vehicle import Refusal, Vehicle

RETRY_S = (0.2, 3.0)  # at first, and at the longest
KEEP_ALIVE_S = 5
TIMEOUT_S = 3.0
MAX_WAITING_COMMANDS = 32
HALTS = ("estop", "stop", "pause")
RETAINED = ("retained", "A retained command may be old, so it is ignored. Send it unretained.")
BUSY = ("busy", "Too many commands are waiting. Send it again.")

_QUIET = logging.Logger("mqtt", logging.CRITICAL)  # each loss of the broker is told once, below


async def serve_mqtt(settings: Mqtt, vehicle: Vehicle, tell: Callable[[str], None]) -> None:
    asyncio.get_running_loop().set_exception_handler(_report_unless_link_lost)
    retry_s, told = RETRY_S[0], False
    while True:
        session = Session(settings, vehicle, tell)
        try:
            await session.run()
        except* aiomqtt.MqttError as errors:
            if session.connected or not told:
                tell(f"No MQTT broker at {settings.url} ({errors.exceptions[0]}). Retrying.")
            told = True
        retry_s = RETRY_S[0] if session.connected else min(2 * retry_s, RETRY_S[1])
        await asyncio.sleep(retry_s)


def _report_unless_link_lost(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """If the link drops just after a publish, aiomqtt still asks to write to the closed socket."""
    if not (isinstance(context.get("exception"), OSError) and "add_writer" in context["message"]):
        loop.default_exception_handler(context)


class Session:
    def __init__(self, settings: Mqtt, vehicle: Vehicle, tell: Callable[[str], None]) -> None:
        self.connected = False
        self._vehicle, self._tell = vehicle, tell
        self._prefix = f"sidehill/{settings.vehicle_id}/"
        self._period_s = 1 / settings.state_rate_hz
        self._waiting = 0
        self._told_of_bad_fix = False
        url = urlsplit(settings.url)
        self._client = aiomqtt.Client(
            url.hostname or "",
            url.port or 1883,
            will=aiomqtt.Will(self._prefix + "status", _status(online=False), qos=1, retain=True),
            keepalive=KEEP_ALIVE_S,
            timeout=TIMEOUT_S,
            logger=_QUIET,
        )

    async def run(self) -> None:
        async with self._client as client:
            self.connected = True
            try:
                await client.subscribe([(self._prefix + name, 1) for name in ("command", "fix")])
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._publish_state())
                    async for message in client.messages:
                        if message.topic.value.endswith("/command"):
                            self._on_command(message, tasks)
                        elif not message.retain:
                            self._on_fix(message.payload)
            finally:
                # Leaving this block says goodbye to the broker, which then drops the will.
                with suppress(aiomqtt.MqttError):
                    await self._publish_status(online=False)

    async def _publish_status(self, online: bool) -> None:
        await self._client.publish(self._prefix + "status", _status(online), qos=1, retain=True)

    async def _publish_state(self) -> None:
        """Always the latest tick, and one at a time, so that a slow link builds no backlog."""
        vehicle, due_s = self._vehicle, 0.0
        await vehicle.ticked.wait()
        await self._publish_status(online=True)
        while True:
            vehicle.ticked.clear()
            await vehicle.ticked.wait()
            t_s = vehicle.outputs.t_s
            if t_s > due_s - TICK_S / 2:
                due_s = max(due_s + self._period_s, t_s + self._period_s / 2)
                state = _encode(report.state(vehicle.outputs))
                # A wait with a timeout can swallow a cancellation in Python 3.11, and this loop
                # would never end. The keep-alive finds a dead link instead.
                await self._client.publish(self._prefix + "state", state, timeout=math.inf)

    def _on_command(self, message: aiomqtt.Message, tasks: asyncio.TaskGroup) -> None:
        envelope = Envelope()
        try:
            envelope = parse(Envelope, message.payload)
            command = parse(CommandPayload, message.payload)
        except MalformedError as error:
            tasks.create_task(self._answer(envelope, ("malformed", str(error))))
            return
        if message.retain:
            tasks.create_task(self._answer(command, RETAINED))
        elif self._waiting >= MAX_WAITING_COMMANDS and command.name not in HALTS:
            tasks.create_task(self._answer(command, BUSY))
        else:
            self._waiting += 1
            tasks.create_task(self._carry_out(command))

    async def _carry_out(self, command: CommandPayload) -> None:
        refusal = await self._vehicle.order(command.name)
        self._waiting -= 1
        await self._answer(command, refusal)

    async def _answer(self, command: Envelope, refusal: Refusal) -> None:
        ack = {
            "version": report.VERSION,
            "id": command.id,
            "accepted": not refusal[0],
            "reason_code": refusal[0],
            "reason": refusal[1],
            "mode": report.outcome(self._vehicle.outputs)["mode"],
        }
        await self._client.publish(self._prefix + "ack", _encode(ack), qos=1)

    def _on_fix(self, payload: bytes) -> None:
        try:
            self._vehicle.give_fix(parse(FixPayload, payload).stamped(time.monotonic()))
        except MalformedError as error:
            if not self._told_of_bad_fix:
                self._tell(f"Ignoring malformed fixes on {self._prefix}fix. {error}")
            self._told_of_bad_fix = True


def _status(online: bool) -> str:
    return _encode({"version": report.VERSION, "online": online})


def _encode(payload: Mapping[str, object]) -> str:
    return json.dumps(payload, separators=(",", ":"))
