"""The mechanisms, each with the settings that switch it off and the panels that it is meant for."""

from dataclasses import dataclass, replace
from math import inf
from typing import Any, Literal

from benchmarks.ablation.panels import Panel
from leftout.settings import Settings

Stage = Literal["training", "projection", "inference"]


@dataclass(frozen=True)
class Mechanism:
    stage: Stage
    """The first that it changes. The work of earlier ones is shared with the default."""
    off: dict[str, Any]
    """Such as {"projection.selected_terms": 0}."""
    panels: tuple[Panel, ...]

    @property
    def settings(self) -> Settings:
        settings = Settings()
        for path, value in self.off.items():
            part, name = path.split(".")
            changed = replace(getattr(settings, part), **{name: value})
            settings = replace(settings, **{part: changed})
        return settings


def _training(path: str, value: Any, *panels: Panel) -> Mechanism:
    return Mechanism("training", {path: value}, panels)


def _without(learner: str, *panels: Panel) -> Mechanism:
    others = tuple(one for one in Settings().stack.base_learners if one != learner)
    return _training("stack.base_learners", others, "grid", *panels)


def _projection(name: str, value: Any, *panels: Panel) -> Mechanism:
    panels = ("grid", "real", "awkward", *panels)
    return Mechanism("projection", {f"projection.{name}": value}, panels)


def _inference(name: str, value: Any, *panels: Panel) -> Mechanism:
    return Mechanism("inference", {f"inference.{name}": value}, ("grid", *panels))


MECHANISMS = {
    "Additive model": _without("additive"),
    "Ridge": _without("ridge", "wide"),
    "Elastic net": _without("elastic_net", "wide", "sparse"),
    "Boosted trees": _without("trees", "real", "wide"),
    "Masked network": _without("network", "awkward"),
    "Shorter first networks": _training("network.first_share_in_stack", 1.0, "real", "awkward"),
    "The network's later stages": _training("network.later_stages", 0, "awkward"),
    "Longer networks where nothing is found": _training("network.nothing_found", inf, "hidden"),
    "The network's finishing steps": _training("network.finishing", 0.0, "awkward"),
    "More trees on long tables": _training("trees.most_rows", 0, "boxes"),
    "Pull towards prior weights": _training("stack.pull_to_prior", 0.0, "grid"),
    "Repeats on small tables": _training("stack.rows_for_fewer_repeats", (), "small"),
    "Dropping needless base learners": _training("stack.negligible_gain", -inf, "long"),
    "Projection: recalibration": _projection("excess_slope", 1e9),
    "Projection: selected terms": _projection("selected_terms", 0),
    "Projection: surcharge": _projection("surcharge", 0.0, "diamonds"),
    "Projection: ridge of lines": _projection("with_ridge", False),
    "Projection: ridge of terms": _projection("ridge_terms", 0, "diamonds"),
    "Projection: sparing masks without proxies": _projection("share_for_proxies", -inf),
    "Projection: trees": _projection("with_trees", False),
    "Linear score test": _inference("linear_share", 0.0),
    "Learned score test": _inference("linear_share", 1.0),
    "Residualisation": _inference("residualise", False, "linear", "awkward", "batches"),
    "Residualisation: fine steps": _inference("z_for_fine_steps", inf, "batches"),
    "Learned test: fold dependence": _inference("fold_dependence", 1.0, "splines"),
    "Learned test: reduced variance": _inference("test_variance_factor", 0.0, "one tree"),
    "Second look at proxies": Mechanism("inference", {"proxies.confirms": False}, ("awkward",)),
    "Bias bound: residual error": _inference("residual_factor", 0.0, "linear"),
    "Bias bound: reduced variance": _inference("reduced_variance_factor", 0.0, "real", "diamonds"),
    "Bias bound: full variance": _inference("full_variance_factor", 0.0, "real"),
    "Bias bound: optimism": _inference("optimism_factor", 0.0, "real", "awkward"),
    "Bias bound: nearest neighbours": _inference("inputs_for_neighbours", 0, "awkward"),
    "Allowance for missed signal": _inference("with_missed_signal", False, "missed"),
    "Missed signal: products of factors": _inference("z_for_many_products", inf, "factors", "real"),
    "Score tests as bounds": _inference("score_bounds", False),
    "Log-rank residuals": _training("hazards.tests_by_log_rank", False, "censored"),
    "A hazard's periods": _training("hazards.most_periods", 1, "crossing"),
    "Trees in an effect's scores": _training("treatment.base_learners", ("additive",), "effect"),
    "Weights by overlap": _training("treatment.weighs_by_overlap", False, "effect", "overlap"),
}
