"""Quick refusals of questions that are too large."""

from leftout.arguments import argument
from leftout.data.checks import limits
from leftout.errors import InputError
from leftout.estimand.request import Request
from leftout.learners.crossfit import CrossFit


def require_few_terms(request: Request) -> None:
    """Each term costs a mask."""
    limits.require_group_count(len(request.groups), _n_subgroups(request))


def room_for_terms(request: Request) -> int:
    """How many more terms could be measured beside those of the request."""
    most = min(limits.MAX_GROUPS, limits.MAX_TERMS // (1 + _n_subgroups(request)))
    return max(most - len(request.groups), 0)


def require_narrow(fit: CrossFit, what: str, instead: str) -> None:
    """Refuse a question that goes through every column of a very wide table."""
    if (count := len(fit.sample.columns)) > (most := limits.MAX_SEARCHED_COLUMNS):
        raise InputError(
            f"{what} cannot be found for {count:,} columns; the limit is {most:,}. "
            f"{instead}. To learn which ones matter, use {argument('kind', 'marginal')}, sets of "
            f"columns ({argument('groups')}), or a selection."
        )


def _n_subgroups(request: Request) -> int:
    return len(request.subgroups.labels) if request.subgroups else 0
