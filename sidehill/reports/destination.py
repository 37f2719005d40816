"""Writing a report without harm to the user's other files."""

from pathlib import Path

from config.errors import InputError
from sidehill.output_file import refuse_to_overwrite, writing

OPENING = '<!doctype html>\n<html lang="en" data-generator="sidehill">'


def check_destination(path: Path, *inputs: Path | None) -> None:
    """Call it before the run. It leaves the disk as it was."""
    with writing(path, "--report"):
        refuse_to_overwrite("--report", path, *inputs)
        if existed := path.exists():
            _check_replaceable(path)
        path.open("a").close()
        if not existed:
            path.resolve().unlink()


def save(path: Path, page: str) -> None:
    check_destination(path)
    with writing(path, "--report"):
        path.write_text(page, encoding="utf-8", errors="replace")  # a file's name may be any bytes


def _check_replaceable(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: is not a file. Give --report a name like run.html.")
    # Settings and scenarios name further inputs, so only what is plainly a page may be replaced.
    with path.open("rb") as file:
        opening = file.read(len(OPENING))
    if path.resolve().suffix.lower() != ".html" and opening not in (b"", OPENING.encode()):
        raise InputError(
            f"{path}: --report would overwrite a file that is no report. Give a name like run.html."
        )
