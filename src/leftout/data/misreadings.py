"""Signs, across the columns of a table, that it was not read as its owner meant."""

from collections.abc import Collection

import pandas as pd

from leftout.data.roles import Role
from leftout.data.sample import Outcome


def misreading_warnings(
    roles: Collection[Role], outcome: Outcome, row_numbers: pd.Index
) -> list[str]:
    return []
