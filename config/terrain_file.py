"""Terrain from a file of any kind."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import RootModel

from config.errors import InputError
from config.esri import read_esri
from config.section import Section
from config.shapes import Shape, shapes_grid
from config.terrain import Grid
from config.yaml_file import checked, read_yaml

MAX_SHAPES = 200


class _OneShape(RootModel[Shape]): ...


class _Shapes(Section):
    shapes: list[Shape]


def read_terrain(path: Path, points_m: NDArray[np.float64]) -> Grid:
    """Shapes have no edge, so they are laid out around points_m, (n, 2). A grid is read whole."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        return read_esri(path)
    data = read_yaml(path)
    if "shapes" not in data:
        return shapes_grid([checked(_OneShape, data, str(path)).root], points_m)
    shapes = checked(_Shapes, data, str(path)).shapes
    if len(shapes) > MAX_SHAPES:
        raise InputError(f"{path}: is over the limit of {MAX_SHAPES} shapes. Use a grid instead.")
    return shapes_grid(shapes, points_m)
