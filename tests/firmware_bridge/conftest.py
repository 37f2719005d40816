"""Builds the firmware as `make firmware` does, and what is needed to run it."""

import ctypes
import subprocess
from functools import partial
from pathlib import Path

import pytest

import firmware_bridge
from tests.firmware_bridge.simavr_board import SimavrBoard

FIRMWARE = Path(firmware_bridge.__file__).parent / "firmware"


@pytest.fixture(scope="session")
def flashed_board(program, host_library, tmp_path_factory):
    """Makes boards that run the image, given their encoders' counts for a turn."""
    program("avr-gcc")
    program("simavr")
    build = tmp_path_factory.mktemp("firmware")
    subprocess.run([program("make"), "-C", FIRMWARE, f"BUILD={build}"], check=True)
    harness = host_library(Path(__file__).with_name("simavr_board.c"), "-lsimavr")
    return partial(SimavrBoard, ctypes.CDLL(harness), build / "sidehill.hex")
