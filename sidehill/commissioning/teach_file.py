"""Writing a taught route as CSV, without losing it or any other file."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile

import numpy as np

from config.errors import InputError
from config.route import Route
from config.route_ground import HEADINGS
from config.route_origin import origin_line
from config.settings import Origin
from sidehill.output_file import refuse_to_overwrite, writing


def check_out(path: Path, force: bool, *inputs: Path | None) -> None:
    """Call it before the drive. It leaves the disk as it was."""
    with writing(path):
        refuse_to_overwrite("--out", path, *inputs)
        if path.suffix.lower() != ".csv" or (path.exists() and not path.is_file()):
            raise InputError(f"{path}: --out should be a file with a name like route.csv.")
        if path.exists():
            if path.stat().st_size and not force:
                raise InputError(f"{path}: exists. Give --out another name, or add --force.")
            path.open("a").close()
        with TemporaryFile(dir=path.resolve().parent) as probe:
            probe.write(b"room")


def route_text(route: Route, origin: Origin | None) -> str:
    assert route.ground is not None
    rises_deg = np.degrees(np.arctan(route.ground[:, 1:]))
    rows = np.column_stack([route.points_m, route.speeds_m_s, route.ground[:, 0], rises_deg])
    lines = [origin_line(origin)] if origin else []
    lines.append(",".join(["x_m", "y_m", "speed_m_s", *HEADINGS.values()]))
    lines += ["{:z.3f},{:z.3f},{:.3g},{:z.3f},{:z.2f},{:z.2f}".format(*row) for row in rows]
    return "\n".join(lines) + "\n"


def save(path: Path, text: str) -> None:
    """Whole or not at all. If the place has gone bad since it was checked, another keeps it."""
    target = path.resolve()
    draft = target.with_name(f".teach-{os.getpid()}.csv")
    try:
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        with writing(path), NamedTemporaryFile("w", suffix=".csv", delete=False) as rescue:
            rescue.write(text)
        with suppress(OSError):
            draft.unlink()
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). The route is kept in {rescue.name}"
        ) from None
