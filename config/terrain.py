"""Terrain as a grid of heights."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Grid:
    """heights_m[row, column] lies at (west_m + column * cell_m, south_m + row * cell_m).

    Those are the centres of the cells. There are at least two rows and two columns, and NaN is
    unknown ground.
    """

    west_m: float
    south_m: float
    cell_m: float
    heights_m: NDArray[np.float64]
