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

    @property
    def corners_m(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The south-west and north-east cells' centres."""
        first_m = np.array([self.west_m, self.south_m])
        return first_m, first_m + self.cell_m * (np.array(self.heights_m.shape[::-1]) - 1)
