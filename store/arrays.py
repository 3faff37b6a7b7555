"""Names for the arrays that pass between stages."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# OpenCV's stubs do not keep dtypes, so these names document them rather than enforce them.
Rgb: TypeAlias = NDArray[Any]
"""uint8, height × width × 3."""

Mask: TypeAlias = NDArray[Any]
"""uint8, height × width; 255 is plant and 0 is background."""

Floats: TypeAlias = NDArray[Any]
