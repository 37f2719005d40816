"""The plant's compiling decorators."""

from pathlib import Path

from config.compiling import entry_point, kernel

__all__ = ["entry", "kernel"]

_HERE = Path(__file__).parent
entry = entry_point([*_HERE.glob("plant/*.py"), _HERE / "scoring.py"])
