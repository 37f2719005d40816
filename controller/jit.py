"""The controller's compiling decorators."""

from pathlib import Path

from config.compiling import entry_point, kernel

__all__ = ["entry", "kernel"]

entry = entry_point(
    path for path in Path(__file__).parent.rglob("*.py") if path.parent.name != "planning"
)
