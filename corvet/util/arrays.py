"""Names for the arrays that cross modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]

# One (x, y) row a landmark, in protocol order. The centre of the top left pixel is (0, 0).
type Points = Floats

# One (x, y) row a corner of a closed polygon, in the same pixels.
type Outline = Floats

# Rows by columns of grey values, 8 or 16 bits, as the film is displayed.
type Pixels = NDArray[Any]
