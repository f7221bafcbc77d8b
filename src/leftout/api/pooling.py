"""One result from those of several imputed tables."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from leftout.errors import InputError
from leftout.questions.diagnostics import warned
from leftout.results.answer import Answer
from leftout.results.io.files import PathLike
from leftout.results.io.storage import read_answer
from leftout.results.pooling.agreement import require_agreement
from leftout.results.pooling.result import pooled_result
from leftout.results.result import Result


def pool(results: Iterable[Result | PathLike]) -> Result:
    """Combine the results of several imputed versions of one table.

    Estimates and their covariances are pooled by Rubin's rules. The tests of zero pool the scores
    first, and then test them. An imputation model that is simpler than the truth, or that leaves
    out the outcome, biases importance, and pooling cannot repair that.

    Parameters
    ----------
    results
        One `Result` for each imputed table, or the path of the file that it was saved to. They
        must come from the same call, with the same `random_state`, on tables that have the same
        rows in the same order and the same values of the outcome.

    Returns
    -------
    Result
        Its table also has `missing_information`, the share of each estimate's variance that is
        due to imputation. Of the sets of redundant columns, and of the groups of a hierarchy, it
        has those that every table has.

    Raises
    ------
    InputError
        If there are fewer than two results, if one table comes twice, or if the results do not
        belong together. The message names the difference.

    Warns
    -----
    ReliabilityWarning
        For each warning of the tables' own results, and for groups that could not be pooled.
    """
    given = _listed(results)
    names = [_name(one, number) for number, one in enumerate(given, 1)]
    loaded = [read_answer(one) if _is_path(one) else one for one in given]
    for result, name in zip(loaded, names, strict=True):
        _require_poolable(result, name)
    if len(loaded) < 2:
        raise InputError(
            f"Pooling needs the results of at least two imputed tables, and got {len(loaded)}. "
            "One table cannot show how uncertain its imputed values are. Impute ten times or "
            "more, and analyse each table."
        )
    require_agreement(loaded, names)
    return warned(pooled_result(loaded))


def _listed(results: Any) -> list[Any]:
    if isinstance(results, Mapping):
        # A named list in R arrives as a dict.
        return list(results.values())
    if _is_path(results) or hasattr(results, "columns") or not isinstance(results, Iterable):
        return [results]
    return list(results)


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _name(given: Any, number: int) -> str:
    return repr(os.fspath(given)) if _is_path(given) else f"result {number}"


def _require_poolable(result: Any, name: str) -> None:
    if not isinstance(result, Answer):
        raise InputError(
            f"Cannot pool {name}: it is of type {type(result).__name__}. Give what importance() "
            "returns for each imputed table, or the files that those results were saved to."
        )
    if not isinstance(result, Result):
        raise InputError(
            f"Cannot pool {name}: it is of type {type(result).__name__}, and only importances can "
            "be pooled. Give what importance(), hierarchy() or interactions() returns."
        )
    if result._estimates.signed:
        raise InputError(
            f"Cannot pool {name}: it is a validation, which describes one table's own models. "
            "Validate each table's fit by itself, and report the range."
        )
    if result._estimates.rules.release:
        raise InputError(
            f"Cannot pool {name}: it was saved by an earlier release, whose files lack the scores "
            "that pooling needs. Analyse each imputed table again with this release."
        )
    if count := result.diagnostics.record.imputations:
        raise InputError(
            f"Cannot pool {name}: it is already pooled, from {count} tables. Pool the results of "
            "all single tables at once."
        )
