"""Writing a report without harm to the user's other files."""

from pathlib import Path

from config.errors import InputError

OPENING = '<!doctype html>\n<html lang="en" data-generator="sidehill">'


def check_destination(path: Path, *inputs: Path | None) -> None:
    """Call it before the run. It leaves the disk as it was."""
    try:
        existed = path.exists()
        if existed:
            _check_replaceable(path, [given for given in inputs if given and given.exists()])
        path.open("a").close()
        if not existed:
            path.resolve().unlink()
    except OSError as error:
        raise _unwritable(path, error) from None


def save(path: Path, page: str) -> None:
    check_destination(path)
    try:
        path.write_text(page, encoding="utf-8", errors="replace")  # a file's name may be any bytes
    except OSError as error:
        raise _unwritable(path, error) from None


def _check_replaceable(path: Path, inputs: list[Path]) -> None:
    if not path.is_file():
        raise InputError(f"{path}: is not a file. Give --report a name like run.html.")
    if any(path.samefile(given) for given in inputs):
        raise InputError(f"{path}: --report would overwrite an input. Give another name.")
    # Settings and scenarios name further inputs, so only what is plainly a page may be replaced.
    with path.open("rb") as file:
        opening = file.read(len(OPENING))
    if path.resolve().suffix.lower() != ".html" and opening not in (b"", OPENING.encode()):
        raise InputError(
            f"{path}: --report would overwrite a file that is no report. Give a name like run.html."
        )


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be written ({error.strerror}). Give --report another path.")
