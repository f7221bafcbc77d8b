from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from leftout.data.sample import ColumnReading
from leftout.inference.estimates import Estimates, Evidence, Rules, ScoreTests
from leftout.notices import Cause, Notice
from leftout.results.annotations import Annotations
from leftout.results.diagnostics import Diagnostics
from leftout.results.io.earlier.rules import FirstFormatTests
from leftout.results.result import Result


def build_result(
    estimate=(0.12, 0.03, -0.004),
    error=0.02,
    *,
    terms=None,
    subgroups=(),
    covariance=None,
    freedom=np.inf,
    score=None,
    plug_in=None,
    subset_error=None,
    warnings=(),
    **settings,
):
    """Made-up numbers with symmetric intervals, for views only. The plain error is halved."""
    estimate = np.array(estimate, dtype=float)
    count = len(estimate) // (1 + len(subgroups))
    terms = tuple(terms or (f"x{position}" for position in range(count)))
    if covariance is None:
        covariance = np.diag(np.broadcast_to(error, estimate.shape) ** 2)
    z = None if score is None else np.array(score, dtype=float)
    optional = {"plug_in": plug_in, "subset_error": subset_error}
    estimates = Estimates(
        terms=terms,
        subgroups=tuple(subgroups),
        estimate=estimate,
        covariance=np.array(covariance),
        plain_error=np.sqrt(np.diag(covariance)) / 2,
        degrees_of_freedom=np.broadcast_to(freedom, estimate.shape),
        rules=Rules(tests=partial(FirstFormatTests, z), rank_steps=1),
        score_tests=None
        if z is None
        else ScoreTests(*np.zeros((3, len(z))), z, np.zeros(len(z)), 0.85),
        **{name: np.array(values) for name, values in optional.items() if values is not None},
    )
    return Result(estimates, diagnostics_for(terms, subgroups, warnings, settings))


def diagnostics_for(terms, subgroups, warnings, settings):
    defaults = {
        "outcome": "chd",
        "outcome_type": "binary",
        "classes": ["no", "yes"],
        "kind": "conditional",
        "measure": "r2",
        "folds": 5,
        "repeats": 1,
        "seed": 7,
        "learner": "augmented",
        "learner_settings": {"tuned": True, "hidden_layers": [32, 32], "fill": "conditional"},
        "groups": {term: [term] for term in terms},
        "by": "sex" if subgroups else None,
        "subgroup_rows": dict.fromkeys(subgroups, 100),
        "versions": {"leftout": "0.1.0", "jax": "0.10.0"},
    }
    columns = (ColumnReading("chd", "outcome"), *(ColumnReading(term, "numeric") for term in terms))
    settings = defaults | settings
    outcome = {"name": settings["outcome"], "type": settings["outcome_type"]}
    outcome |= {
        "classes": settings["classes"],
        "event": "yes" if outcome["type"] == "binary" else None,
    }
    notices = tuple(Notice.of(Cause.EARLIER_RELEASE, sentence=one) for one in warnings)
    return Diagnostics(0.21, 462, 0, columns, {"description": outcome} | settings, notices)


def current_estimates(values, error=0.005, z=None, diagonal=False, **fields):
    """`values` has each term's estimates, one for each family. `z` gives them score tests."""
    estimate = np.array(list(values.values()), dtype=float).T.ravel()
    ones = np.ones(len(estimate))
    error = error * ones
    evidence = Evidence(
        error_below=error,
        error_above=error,
        resolution=error / 10,
        total=0.5 * ones,
        total_error=error,
        most=ones,
        full=0.5 * ones,
        full_error=error,
        without=0.5 - estimate,
        without_error=error,
    )
    if z is not None:
        z, unit = np.array(z, dtype=float), 1e-4 * ones
        fields["score_tests"] = ScoreTests(
            np.nan_to_num(z, neginf=0) ** 2, ones, unit, z, unit, 0.7
        )
    return Estimates(
        terms=tuple(values),
        subgroups=fields.pop("subgroups", ()),
        estimate=estimate,
        covariance=error**2 if diagonal else np.diag(error**2),
        plain_error=error,
        degrees_of_freedom=np.inf * ones,
        evidence=evidence,
        **fields,
    )


def build_current(values, *, sets=None, marks=(), missingness=(), settings=None, **fields):
    """A result of this release. `sets` gives each set's estimates and its terms."""
    estimates = current_estimates(values, **fields)
    annotations = Annotations(marks=tuple(marks), mostly_missingness=tuple(missingness))
    if sets:
        members = {name: tuple(terms) for name, (_, terms) in sets.items()}
        inside = {term for terms in members.values() for term in terms}
        outside = {term: own for term, own in values.items() if term not in inside}
        columns = (*members.values(), *((term,) for term in outside))
        together = {name: own for name, (own, _) in sets.items()} | outside
        with_sets = current_estimates(together, columns=columns, **fields)
        annotations = replace(annotations, sets=members, with_sets=with_sets)
    diagnostics = diagnostics_for(estimates.terms, estimates.subgroups, (), settings or {})
    return Result(estimates, diagnostics, None, annotations)


@pytest.fixture(scope="session")
def make_result():
    return build_result


@pytest.fixture(scope="session")
def make_current():
    return build_current


@pytest.fixture(scope="session")
def with_copies():
    """The strongest driver has a copy, so each of the two is worth nothing alone."""
    values = {"minutes": 0.001, "calls": 0.05, "charge": -0.002, "area": 0.002}
    return build_current(values, sets={"minutes + charge": (0.1, ["minutes", "charge"])})


@pytest.fixture(scope="session")
def over_time():
    counts = {"events": 50, "competing": 0, "censored": 20, "followed": 100}
    description = {
        "name": "years",
        "type": "risk",
        "event_column": "death",
        "follow_up": [counts | {"horizon": horizon} for horizon in (1, 5)],
    }
    values = {"early": [0.06, 0.1, 0.02], "late": [0.005, -0.03, 0.04]}
    settings = {"outcome": "years", "outcome_type": "risk", "description": description}
    return build_current(values, targets=(1.0, 5.0), target_kind="horizon", settings=settings)


@pytest.fixture(scope="session")
def awkward_names():
    return ("<script>alert(1)</script>", "=1+1", r"$\x$", "[red]", "a\x1b[2Jb\nc", "年齢")
