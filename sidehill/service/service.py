"""The I/O process: it starts the control process, talks MQTT for it, and sees it out."""

import asyncio
import signal
import socket
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from config.settings import Settings
from controller.course import Course
from sidehill.mqtt.client import serve_mqtt
from sidehill.report import outcome
from sidehill.service.children import child
from sidehill.service.messages import Channel, Setup, send_route
from sidehill.service.saved_pose import PoseFile
from sidehill.service.vehicle import Vehicle

PARKING_TIMEOUT_S = 12.0
GOODBYE_S = 1.0
CONTROL_LOST = {
    "mode": "fault",
    "reason_code": "control_lost",
    "reason": "The control process ended. The microcontroller brakes without it.",
}

Companion = Callable[[Vehicle], Coroutine[Any, Any, None]]


@dataclass(frozen=True)
class Job:
    settings: Settings
    course: Course | None
    autostart: bool
    duration_s: float | None
    tell: Callable[[str], None]  # it must not block
    i2c_socket: socket.socket | None = None  # of simulated hardware
    alone: bool = False  # kept off MQTT
    interrupted: asyncio.Event = field(default_factory=asyncio.Event)

    def catch_signals(self) -> None:
        """Before the first child starts, so that a signal ends them all in order."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self.interrupted.set)


async def serve(job: Job, *companions: Companion) -> dict[str, Any]:
    """Until the time is up or a signal comes. Companions run beside it, and end with it."""
    job.catch_signals()
    pose_file = PoseFile(job.settings, job.i2c_socket is not None, job.tell)
    with _control_process(job, pose_file) as channel:
        vehicle = Vehicle(channel, job.tell)
        attending = asyncio.create_task(vehicle.attend())
        chores = (
            *(() if job.alone else (serve_mqtt(job.settings.mqtt, vehicle, job.tell),)),
            pose_file.keep(vehicle.outputs),
            *(companion(vehicle) for companion in companions),
            job.interrupted.wait(),
            _time_up(vehicle, job.duration_s),
        )
        tasks = [asyncio.create_task(chore) for chore in chores]
        await asyncio.wait([attending, *tasks], return_when=asyncio.FIRST_COMPLETED)
        ending = CONTROL_LOST if attending.done() else outcome(vehicle.outputs)
        vehicle.quit()
        await asyncio.wait([attending], timeout=PARKING_TIMEOUT_S)
        await _end([attending, *tasks])
    await pose_file.save(vehicle.outputs)
    return {
        **ending,
        "ticks": vehicle.ticks,
        "missed_ticks": vehicle.missed_ticks,
        "lateness_p99_ms": vehicle.lateness_p99_ms(),
        "log": None,
    }


@contextmanager
def _control_process(job: Job, pose_file: PoseFile) -> Iterator[Channel]:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    handed_over = [theirs, job.i2c_socket] if job.i2c_socket else [theirs]
    files = [end.fileno() for end in handed_over]
    setup = Setup(
        job.settings, job.autostart, pose_file.read(), files[1] if job.i2c_socket else None
    )
    channel = Channel(ours)
    if job.course is not None:
        send_route(channel, job.course, 1)
    with ExitStack() as stack:
        stack.enter_context(child("sidehill.service.control", setup, files))
        stack.enter_context(ours)  # closing it is what tells the child to stop, come what may
        for end in handed_over:
            end.close()
        yield channel


async def _time_up(vehicle: Vehicle, duration_s: float | None) -> None:
    await vehicle.ticked.wait()
    await (asyncio.Future() if duration_s is None else asyncio.sleep(duration_s))


async def _end(tasks: list[asyncio.Task[Any]]) -> None:
    """Cancel them all, and pass on the error of any that had failed."""
    pending = set(tasks)
    while pending:  # aiomqtt can lose a cancellation that meets a reply or an error
        for task in pending:
            task.cancel()
        _, pending = await asyncio.wait(pending, timeout=GOODBYE_S)
    for result in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(result, Exception):
            raise result
