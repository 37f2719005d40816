"""Opening a user's file, within a size limit."""

import io
from pathlib import Path

from config.errors import InputError


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as stream:
            # A pipe or a device has no size, so the read is bounded as well.
            if path.stat().st_size <= max_bytes:
                data = stream.read(max_bytes + 1)
                if len(data) <= max_bytes:
                    return data
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    raise InputError(f"{path}: is over the limit of {max_bytes / 1e6:g} MB. Use a smaller file.")


def open_text(path: Path, max_bytes: int, max_lines: int) -> io.TextIOWrapper:
    """The lines of a file of numbers. Its titles and notes need not be valid UTF-8."""
    data = read_bytes(path, max_bytes)
    if (offset := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, offset) + 1
        raise InputError(f"{path}, line {line}: is binary or UTF-16. Export it as UTF-8 text.")
    if max(data.count(b"\n"), data.count(b"\r")) > max_lines:
        raise InputError(f"{path}: is over the limit of {max_lines:,} lines. Use a smaller file.")
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace")


def quoted(text: str) -> str:
    """A user's text, short and harmless enough for a message."""
    text = text.strip()
    return repr(text if len(text) <= 60 else text[:59] + "…")
