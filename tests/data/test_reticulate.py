"""R's values, in the forms that reticulate 1.46 gives them."""

import sys

import numpy as np
import pandas as pd
import pytest

from leftout import InputError
from leftout.data.prepare import prepare

pytestmark = pytest.mark.filterwarnings("error")

INTEGER_NA = -(2**31)
REAL_NA = np.array([0x7FF00000000007A2], dtype=np.uint64).view(float)[0]


@pytest.fixture(autouse=True)
def _in_r(monkeypatch):
    monkeypatch.setitem(sys.modules, "rpytools", sys)


def test_every_na_that_arrives_is_missing(table):
    table["visits"] = np.r_[INTEGER_NA, np.arange(199) % 5].astype(np.int32)
    table["dose"] = np.r_[table.dose[:198], REAL_NA, REAL_NA]
    classes = ["NA", *["a", "b"] * 99, "a"]
    for y in (classes, [INTEGER_NA if one == "NA" else int(one == "a") for one in classes]):
        sample = prepare(table.drop(columns="y"), y)
        assert (sample.rows_dropped, len(sample.outcome.classes)) == (1, 2)
    sample = prepare(table, "y")
    assert [one.missing for one in sample.readings] == [0, 2, 0, 0, 1]
    assert np.nanstd(sample.schema.encode().values[:, 1]) == pytest.approx(1)
    new = sample.schema.read({"age": 50.0, "dose": REAL_NA, "sex": "male", "visits": INTEGER_NA})
    assert [np.isnan(column.values[0]) for column in new.columns] == [False, True, False, True]


def test_logicals_that_may_have_lost_their_na_are_refused(table):
    smoker = table.dose > 0
    with pytest.raises(InputError, match=r"'smoker'.*as\.integer"):
        prepare(table.assign(smoker=smoker), "y")
    assert prepare(table.assign(smoker=smoker.astype(pd.BooleanDtype())), "y").columns[-1].levels


def test_a_message_names_arguments_as_r_writes_them(table):
    with pytest.raises(InputError, match="`clusters = FALSE`"):
        prepare(table, "y", clusters="sex")
