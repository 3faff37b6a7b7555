"""Names for the arrays that pass between stages."""

from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

# OpenCV's stubs do not keep dtypes, so these names document them rather than enforce them.
Rgb: TypeAlias = NDArray[Any]
"""uint8, height × width × 3."""

Mask: TypeAlias = NDArray[Any]
"""uint8, height × width; 255 is plant and 0 is background."""

Floats: TypeAlias = NDArray[Any]
Integers: TypeAlias = NDArray[Any]
Flags: TypeAlias = NDArray[Any]

if TYPE_CHECKING:
    Column: TypeAlias = pd.Series[Any]
else:
    Column = Any
