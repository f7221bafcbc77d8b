"""Run the analysis as the flags ask."""

import sys
from contextlib import nullcontext
from importlib import import_module
from typing import Any

from leftout.cli.cluster import on_cluster
from leftout.cli.learners import make_learner
from leftout.cli.options import AnalysisFlags
from leftout.data.sample import Sample
from leftout.results.result import Result


def train(sample: Sample, flags: AnalysisFlags, network: dict[str, Any]) -> Result:
    with nullcontext() if flags.scheduler is None else on_cluster(flags.scheduler):
        # A dry run and a refusal come before this point, and never wait for JAX.
        _import_trees_alone()
        from leftout.api.fitted import Fit

        classes = sample.outcome.type != "continuous"
        fit = Fit(
            sample,
            learner=make_learner(flags.learner, network, classes=classes, seed=flags.seed),
            folds=flags.folds,
            repeats=flags.repeats,
            random_state=flags.seed,
            n_jobs=flags.jobs,
            progress=flags.progress,
        )
        return fit._answer(flags.kind, flags.measure)


def _import_trees_alone() -> None:
    """LightGBM imports all of scikit-learn if it can, for estimators that no command uses."""
    if "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]
        try:
            import_module("lightgbm")
        finally:
            del sys.modules["sklearn"]
