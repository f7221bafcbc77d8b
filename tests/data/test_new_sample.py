"""The outcome of rows that a fit has not seen is read as the fit's was."""

import numpy as np
import pandas as pd
import pytest

from leftout import InputError, Survival
from leftout.data.outcomes.new_sample import new_sample
from leftout.data.prepare import prepare


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame({"a": rng.normal(size=300), "time": rng.exponential(size=300)}).assign(
        y=rng.integers(3, size=300)
    )


def reread(sample, frame, **arguments):
    """With other features, since the fit's own rows would be left out."""
    return new_sample(sample, sample.schema.read(frame.assign(a=-frame.a)), **arguments)


def test_classes_keep_their_places_where_one_is_absent(frame):
    fitted = prepare(frame, "y", outcome_type="ordinal")
    new = frame.assign(y=frame.y.where(frame.y > 0))
    sample = reread(fitted, new)
    np.testing.assert_array_equal(sample.outcome.targets, fitted.outcome.targets[frame.y > 0])
    with pytest.raises(InputError, match=r"has '3' in rows .* knows only '0', '1', '2'"):
        reread(fitted, frame.assign(y=frame.y + 1))


def test_the_event_cause_and_horizons_are_the_fits(frame):
    binary = prepare(frame.assign(y=frame.y > 0), "y", positive=False)
    sample = reread(binary, frame.assign(y=1.0 * (frame.y > 0)))
    np.testing.assert_array_equal(sample.outcome.targets[:, 0], frame.y == 0)
    timed = prepare(frame, Survival("time", "y", [0.5, 1], cause=2))
    np.testing.assert_array_equal(
        reread(timed, frame[100:]).outcome.targets, timed.outcome.targets[100:]
    )
    with pytest.raises(InputError, match=r"horizon=\[0.5, 1.0\], but y has"):
        reread(timed, frame, y=Survival("time", "y", 0.7, cause=2))


def test_an_outcome_that_was_recoded_for_the_fit_must_be_given_again(frame):
    fitted = prepare(frame, Survival("time", frame.y == 2, 1))
    with pytest.raises(InputError, match="give that of the new rows too"):
        reread(fitted, frame)
