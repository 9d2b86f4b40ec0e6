"""Names for the arrays that cross modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]

# One (x, y) row a landmark, in protocol order. The centre of the top left pixel is (0, 0).
Points: TypeAlias = Floats

# One (x, y) row a corner of a closed polygon, in the same pixels.
Outline: TypeAlias = Floats

# Rows by columns of grey values, 8 or 16 bits, as the film is displayed.
Pixels: TypeAlias = NDArray[Any]
