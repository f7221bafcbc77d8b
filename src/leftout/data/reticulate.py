"""What R's values become on their way through reticulate, and what R can take back."""

import sys
from typing import Any

import numpy as np
import pandas as pd

from leftout.arguments import is_called_from_r
from leftout.data.phrases import quoted
from leftout.errors import InputError

_INTEGER_NA = np.iinfo(np.int32).min
_IN_A_LIST = (_INTEGER_NA, "NA")


def adapt_to_r() -> None:
    """Settle, once leftout is in use, two ways in which values would be lost on their way."""
    if not is_called_from_r():
        return
    # reticulate leaves pandas 3's columns of text as Python objects, and converts pandas 2's.
    pd.set_option("future.infer_string", False)
    # Without this option, a logical NA in a data frame arrives as TRUE or FALSE.
    if (r := getattr(sys.modules["__main__"], "r", None)) is not None:
        r["options(reticulate.pandas_use_nullable_dtypes = TRUE)"]


def with_missing_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    """With NaN for R's two numeric NAs. The frame's columns must have names of their own.

    The integer one is the smallest 32-bit integer, which no measurement is. The other is a
    signalling NaN, which NumPy warns of, and which `fmin` does not pass over.
    """
    types = (np.int32, np.float64) if is_called_from_r() else (np.int32,)
    numbers = frame.loc[:, [dtype in types for dtype in frame.dtypes.tolist()]]
    is_na = (numbers == _INTEGER_NA).to_numpy(bool) | numbers.isna().to_numpy(bool)
    if not (has_na := is_na.any(axis=0)).any():
        return frame
    cells = np.where(is_na[:, has_na], np.nan, numbers.loc[:, has_na].to_numpy(float))
    quiet = pd.DataFrame(cells, frame.index, numbers.columns[has_na], copy=False)
    joined = pd.concat([frame.drop(columns=quiet.columns), quiet], axis="columns")[frame.columns]
    joined.attrs = frame.attrs
    return joined


def with_missing_cells(values: Any) -> Any:
    """An R vector arrives as a list, in which NA is the smallest integer or the text "NA"."""
    if not (isinstance(values, list) and is_called_from_r()):
        return values
    return [None if isinstance(one, int | str) and one in _IN_A_LIST else one for one in values]


def refuse_lossy_logicals(columns: dict[str, Any]) -> None:
    """Given each column's type. A logical vector's NA leaves no trace on its way from R."""
    logical = [name for name, dtype in columns.items() if dtype == np.bool_]
    if logical and is_called_from_r():
        raise InputError(
            f"On the way from R, any NA among the logical values of {quoted(logical)} became FALSE "
            "or TRUE. Give them with as.integer(), or as a column of the data frame."
        )
