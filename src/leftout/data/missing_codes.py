"""Numbers such as 999 or -9, which stand for a missing value and pass for a measurement."""

import re

import numpy as np

from leftout.arrays import Floats
from leftout.data.phrases import counted
from leftout.data.spellings import as_text
from leftout.errors import InputError

_CUSTOMARY = re.compile(r"-?(9*[6-9]|9+\.9+|66+|77+|88+|9{3,}0)|-[1-5]")
_MOST_CODES = 4


def find_codes(values: Floats) -> dict[float, int]:
    """The values that stand far apart from all the rest like codes, and the rows with each."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    found: dict[float, int] = {}
    for side in (1, -1):
        ordered, rows = side * distinct[::side], counts[::side]
        for n_codes in range(min(_MOST_CODES, len(distinct) - 2), 0, -1):
            rest, ends = ordered[:-n_codes], side * ordered[-n_codes:]
            if ordered[-n_codes] - rest[-1] > rest[-1] - rest[0] and all(
                _CUSTOMARY.fullmatch(as_text(float(end))) for end in ends
            ):
                found |= dict(zip(ends.tolist(), rows[-n_codes:].tolist(), strict=True))
                break
    return found


def code_warnings(values: Floats, name: str) -> list[str]:
    codes = find_codes(values)
    return [_described(codes, values, name)] if codes else []


def refuse_codes_beside_classes(values: Floats, name: str) -> None:
    """Refuse an outcome that would be binary but for its codes, and would pass for continuous."""
    codes = find_codes(values)
    if codes and len(np.unique(values)) == 2 + len(codes):
        raise InputError(
            f"{_described(codes, values, name)} If it is a real value, give the outcome's type "
            "(`outcome_type=` or --outcome-type)."
        )


def _described(codes: dict[float, int], values: Floats, name: str) -> str:
    rest = values[~np.isin(values, list(codes))]
    texts = [as_text(code) for code in sorted(codes)]
    return (
        f"Column {name!r} has {' or '.join(texts)} in {counted(sum(codes.values()), 'row')}, far "
        f"from its other values ({np.nanmin(rest):g} to {np.nanmax(rest):g}). If that is a code "
        f"for missing, make those cells missing ({' '.join(f'--na {name}={t}' for t in texts)})."
    )
