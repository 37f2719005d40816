"""The controller's compiling decorators."""

from pathlib import Path

from config.compiling import entry_point, fingerprint, kernel

__all__ = ["KERNELS", "entry", "kernel"]

KERNELS = fingerprint(
    path for path in Path(__file__).parent.rglob("*.py") if path.parent.name != "planning"
)
entry = entry_point(KERNELS)
