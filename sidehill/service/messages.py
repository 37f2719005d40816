"""What the two processes say to each other, over a socket pair that never blocks."""

import mmap
import os
import pickle
import socket
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from config.settings import Settings
from controller.course import Course
from controller.maths import Vector
from controller.records import Command
from drivers.samples import Fix

MAX_MESSAGE_BYTES = 65536
MESSAGES_A_READ = 64
ALIGNMENT = 8


class Setup(NamedTuple):
    settings: Settings
    autostart: bool
    saved_pose: Vector | None
    i2c_socket: int | None  # of simulated hardware, in place of the bus


class Heartbeat(NamedTuple):
    pass


class Quit(NamedTuple):
    pass


class Order(NamedTuple):
    serial: int
    command: Command
    estop: bool


class NewRoute(NamedTuple):
    """It comes with a file descriptor that holds the course's arrays, one after another."""

    number: int
    arrays: list[tuple[np.dtype[np.generic], tuple[int, ...]]]


class Tick(NamedTuple):
    ticks: int
    missed: int
    serials: list[int]  # of the orders that this tick acted on
    inputs: bytes
    outputs: bytes


class Notice(NamedTuple):
    text: str
    fatal: bool = False


Message = Heartbeat | Quit | Order | Fix | NewRoute | Tick | Notice


class Channel:
    def __init__(self, end: socket.socket) -> None:
        end.setblocking(False)
        self.socket = end
        self.closed = False

    def send(self, message: Message, files: Sequence[int] = ()) -> bool:
        """Whether it went. When the other end is not reading, messages are dropped."""
        try:
            socket.send_fds(self.socket, [pickle.dumps(message)], files)
        except (BlockingIOError, ConnectionError):
            return False
        return True

    def receive(self) -> Iterator[tuple[Message, list[int]]]:
        for _ in range(MESSAGES_A_READ):
            try:
                data, files, _, _ = socket.recv_fds(self.socket, MAX_MESSAGE_BYTES, 1)
            except BlockingIOError:
                return
            except ConnectionResetError:  # it left with ours unread; its own last words follow
                continue
            if not data:
                self.closed = True
                return
            yield pickle.loads(data), files


def send_route(channel: Channel, course: Course, number: int) -> None:
    """A long route is far too big for one message, so it goes as a file in memory."""
    with os.fdopen(os.memfd_create("route"), "wb") as file:
        for array in course:
            file.write(array.tobytes())
            file.write(bytes(-array.nbytes % ALIGNMENT))
        file.flush()
        arrays = [(array.dtype, array.shape) for array in course]
        channel.send(NewRoute(number, arrays), [file.fileno()])


def map_route(route: NewRoute, file: int) -> Course:
    """Mapped writable, though never written: numba would compile anew for a read-only array."""
    memory, offset, arrays = mmap.mmap(file, 0), 0, []
    os.close(file)
    for dtype, shape in route.arrays:
        array = np.ndarray(shape, dtype, memory, offset)
        offset += array.nbytes + -array.nbytes % ALIGNMENT
        arrays.append(array)
    return Course(*arrays)
