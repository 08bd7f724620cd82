"""The type of array that all packages pass around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
