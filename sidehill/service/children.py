"""Starts the service's other processes, and makes sure that they end."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryFile

EXIT_TIMEOUT_S = 12.0


@contextmanager
def child(module: str, setup: object, files: Sequence[int]) -> Iterator[subprocess.Popen[bytes]]:
    """It reads `setup` from stdin, and finds the numbers of `files` in its arguments.

    It has its own process group, so that Ctrl-C reaches only the parent, which then ends things
    in order. -P keeps a user's config.py, in the working folder, off its import path.
    """
    with TemporaryFile() as stdin:
        pickle.dump(setup, stdin)
        stdin.seek(0)
        command = [sys.executable, "-P", "-m", module, *map(str, files)]
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}  # its idle threads spin at first
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            pass_fds=files,
            process_group=0,
        )
    try:
        yield process
    finally:
        try:
            process.wait(EXIT_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
