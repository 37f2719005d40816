"""Writing a file that the user named, without harm to those that they gave."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from config.errors import InputError


def refuse_to_overwrite(option: str, path: Path | None, *inputs: Path | None) -> None:
    if (
        path
        and path.exists()
        and any(given and given.exists() and path.samefile(given) for given in inputs)
    ):
        raise InputError(f"{path}: {option} would overwrite an input. Give another name.")


@contextmanager
def writing(path: Path, option: str = "it") -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Give {option} another path."
        ) from None
