"""Tables and single columns from any library, as pandas objects."""

from collections.abc import Mapping
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy.sparse import issparse

from leftout.data.checks.limits import require_table_size
from leftout.data.phrases import quoted
from leftout.data.reticulate import with_missing_cells, with_missing_numbers
from leftout.errors import InputError

_TABLES = "X must be a pandas or polars frame, or a 2-D array"


def as_frame(X: Any) -> pd.DataFrame:
    """Return X with unique text column names, sharing its memory where that is possible.

    The columns of an array are named x0, x1 and so on. X itself is never changed.
    """
    frame = _to_pandas(X)
    require_table_size(*frame.shape)
    names = pd.Index([str(name) for name in frame.columns.tolist()])
    if names.has_duplicates:
        repeated = names[names.duplicated()].unique().tolist()
        raise InputError(
            f"The table has duplicate column names: {quoted(repeated)}. "
            "Give each column a name of its own."
        )
    frame = frame.copy(deep=False)
    frame.columns = names
    for name in names[[_is_dictionary(dtype) for dtype in frame.dtypes.tolist()]]:
        frame[name] = _to_series(frame[name], name)
    return with_missing_numbers(_in_native_order(frame))


def _in_native_order(frame: pd.DataFrame) -> pd.DataFrame:
    """pandas cannot select among columns in the other byte order, as some formats give them."""
    swapped = [isinstance(one, np.dtype) and not one.isnative for one in frame.dtypes.tolist()]
    for name in frame.columns[swapped]:
        frame[name] = frame[name].astype(frame[name].dtype.newbyteorder("="))
    return frame


def has_column_names(X: Any) -> bool:
    """Whether a table's columns are known by name, and not merely by position."""
    if isinstance(X, pd.DataFrame):
        return not X.columns.equals(pd.RangeIndex(X.shape[1]))
    if isinstance(X, np.ndarray):
        return X.dtype.names is not None
    return isinstance(nw.from_native(X, pass_through=True), nw.DataFrame)


def numbered_from_one(frame: pd.DataFrame) -> pd.DataFrame:
    """The same cells under the row numbers that messages give."""
    frame = frame.copy(deep=False)
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    # pandas would copy all the variable labels for each column that is taken.
    frame.attrs = {}
    return frame


def as_series(values: Any, argument: str, n_rows: int | None = None) -> pd.Series:
    """Return a copy of one value per row, indexed by row numbers from 1 for use in messages."""
    series = _to_series(with_missing_cells(values), argument)
    series = _in_native_order(series.to_frame(0))[0].rename(series.name)
    if series.dtype in (np.int32, np.float64):
        series = with_missing_numbers(series.to_frame(0))[0].rename(series.name)
    if n_rows is not None and len(series) != n_rows:
        raise InputError(
            f"{argument} has length {len(series):,}, but there are {n_rows:,} rows. "
            "Give one value for each row."
        )
    return series.set_axis(pd.RangeIndex(1, len(series) + 1)).copy()


def require_same_index(**arguments: Any) -> None:
    """Refuse pandas objects whose indexes differ, since either pairing of rows could be meant."""
    indexes = [
        (argument, value.index)
        for argument, value in arguments.items()
        if isinstance(value, pd.Series | pd.DataFrame)
    ]
    for argument, index in indexes[1:]:
        first, reference = indexes[0]
        if len(index) == len(reference) and not index.equals(reference):
            raise InputError(
                f"The index of {argument} differs from that of {first}, so their rows may not "
                f"match. Pass {argument}.loc[{first}.index] to match rows by label, or "
                f"{argument}.to_numpy() to match them by position."
            )


def _to_pandas(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if issparse(X):
        raise InputError(f"{_TABLES}; sparse input is not supported. Pass X.toarray().")
    table = nw.from_native(X, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        raise InputError(f"{_TABLES}, not a lazy frame. Collect it first.")
    if isinstance(table, nw.DataFrame):
        require_table_size(*table.shape)
        # Column by column, because polars needs pyarrow to convert a whole frame.
        columns = {column.name: _from_narwhals(column) for column in table.iter_columns()}
        return pd.DataFrame(columns, copy=False)
    if isinstance(X, Mapping):
        raise InputError(f"{_TABLES}, not a dict. Pass pandas.DataFrame(X).")
    # As objects, a list keeps its numbers beside its text.
    array = np.asanyarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if array.dtype.names and array.ndim == 1:
        return pd.DataFrame(array)
    if array.ndim != 2:
        found = f"one of shape {array.shape}" if array.ndim else f"a {type(X).__name__}"
        hint = " Reshape your data: X.reshape(-1, 1) is one column." if array.ndim == 1 else ""
        raise InputError(f"{_TABLES}, not {found}.{hint}")
    require_table_size(*array.shape)
    frame = pd.DataFrame(array, columns=[f"x{j}" for j in range(array.shape[1])], copy=False)
    return frame.infer_objects() if array.dtype == object else frame


def _to_series(values: Any, argument: str) -> pd.Series:
    if isinstance(values, pd.Series):
        if _is_dictionary(values.dtype):
            return values.astype(object).astype("category")
        return values
    if isinstance(values, pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values)
    native = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(native, nw.Series):
        return _from_narwhals(native)
    if isinstance(native, nw.DataFrame) and native.shape[1] == 1:
        return as_frame(values).iloc[:, 0]
    array = np.asanyarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim == 2 and array.shape[1] == 1:
        array = np.ravel(array)
    if array.ndim != 1:
        found = f"an array of shape {array.shape}" if array.ndim else f"a {type(values).__name__}"
        raise InputError(f"{argument} must hold one value for each row, but it is {found}.")
    return pd.Series(array, copy=False).infer_objects()


def _from_narwhals(column: nw.Series[Any]) -> pd.Series:
    name = column.name or None
    if column.dtype.is_nested():
        return pd.Series(column.to_list(), name=name, dtype=object)
    # As an array, a missing cell of an Arrow dictionary would take one of its levels.
    if column.dtype == nw.Categorical:
        return pd.Series(column.to_list(), name=name, dtype="category")
    series = pd.Series(column.to_numpy(), name=name, copy=False)
    if isinstance(column.dtype, nw.Enum):
        return series.astype(pd.CategoricalDtype(list(column.dtype.categories), ordered=True))
    return series


def _is_dictionary(dtype: Any) -> bool:
    return isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "index_type")
