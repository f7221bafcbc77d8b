"""The methods text about the data and the fit. It claims only what the record says was done."""

from typing import Any

from leftout.data.phrases import counted
from leftout.notices import Cause
from leftout.results.diagnostics import Diagnostics
from leftout.results.record import Record
from leftout.results.text import treatment
from leftout.results.text.formatting import listed

_NETWORK_SETTINGS = {
    "hidden_layers": "hidden layers",
    "activation": "activation",
    "penalty": "penalty",
    "fill": "fill for masked inputs",
    "loss": "loss",
    "steps": "training steps",
    "batch_size": "batch size",
    "restarts": "initialisations",
    "tasks": "task sampling",
}
_DECISIONS = {
    Cause.MISSING_CODES: "Codes such as {code} in {names} were treated as missing.",
    Cause.CARRIED_FORWARD: "The baseline values of {names} were carried to later rows.",
    Cause.FIRST_ROWS: "Variables that changed during follow-up were taken at their first values.",
    Cause.VALIDATED_WITHOUT: "Predictions were made without {names}.",
    Cause.UNKNOWN_CELLS: "New rows were predicted without any column in which they had an unseen "
    "gap or level.",
    Cause.TRAINING_ROWS_LEFT_OUT: "New rows that were also training rows were left out.",
    Cause.IMPOSSIBLE_OUTCOMES: "New rows with an impossible outcome were left out.",
    Cause.EXTRAPOLATION: "New values far outside the training range, apart from times, were held "
    "at half that range beyond it, or left out if over four ranges further.",
}
_BASE_LEARNERS = {
    "additive": "a penalised additive model",
    "ridge": "ridge regression",
    "spectral": "ridge regression with a leave-one-out penalty",
    "elastic_net": "an elastic net",
    "trees": "boosted trees (LightGBM)",
    "network": "augmented neural networks trained with masked inputs (Feng et al., 2018)",
}


def fit_sentences(diagnostics: Diagnostics) -> list[str]:
    record = diagnostics.record
    return [
        *_sample(diagnostics),
        *_dependence(record),
        *_decisions(diagnostics),
        *_outcome(record),
        *_learner(record),
        *_missing_cells(record),
        *_cross_fitting(record),
        _software(record),
    ]


def _sample(diagnostics: Diagnostics) -> list[str]:
    record = diagnostics.record
    used = f"The analysis used {counted(diagnostics.rows_used, 'row')}"
    if diagnostics.rows_dropped:
        reason = "a missing outcome" + (" or a weight of zero" if record.weights else "")
        used += f", after dropping {diagnostics.rows_dropped:,} with {reason}"
    sentences = [f"{used}."]
    if record.weights:
        sentences.append(f"Rows were weighted by the sampling weights in {record.weights}.")
    if record.strata:
        sentences.append(
            f"Variances were taken within the strata of {record.strata}; a stratum with one unit "
            "was centred at the overall mean."
        )
    return sentences


def _decisions(diagnostics: Diagnostics) -> list[str]:
    """Those that changed the data, which the record of the design does not show."""
    return [
        _DECISIONS[one.cause].format(names=listed(one.names, most=6), **one.facts)
        for one in diagnostics.notices
        if one.cause in _DECISIONS
    ]


def _dependence(record: Record) -> list[str]:
    if record.n_crossed:
        factors = (
            f"{record.clusters} and blocks of {record.order}" if record.order else record.clusters
        )
        apart = (
            ". Each row was predicted by a model trained on rows that share neither with it "
            "(Chiang et al., 2022)"
        )
        return [
            f"Rows were allowed to depend on each other within both {factors}.",
            "Variances were two-way cluster-robust (Cameron et al., 2011), and never below those "
            "by either alone"
            f"{apart if record.gap_between_folds else ''}.",
        ]
    if record.order:
        # An earlier file does not record the gap, which it had unless its folds were given.
        has_gap = record.gap_between_folds
        if has_gap is None:
            has_gap = not record.given_folds and record.folds != 1
        gap = ["The blocks next to a held-out fold were left out of its training."]
        return [
            f"Rows were ordered by {record.order} and cut into {record.n_clusters:,} blocks, whose "
            "means gave long-run standard errors with t quantiles.",
            *(gap if has_gap else []),
        ]
    together = [f"rows with the same {record.clusters}"] if record.clusters else []
    together += ["exact duplicates"] if record.copied_rows else []
    if not together:
        return []
    count = f" ({record.n_clusters:,} in all)" if record.n_clusters else ""
    has_folds = record.learner != "predictions" and record.folds != 1
    kept = ", kept each within one fold," if has_folds else ""
    return [
        f"We treated {listed(together)} as clusters{count}{kept} and used cluster-robust standard "
        "errors with t quantiles."
    ]


def _outcome(record: Record) -> list[str]:
    outcome = record.description
    sentences = treatment.methods(record) if outcome.treatment else []
    if outcome.type == "binary":
        sentences.append(f"The event was {outcome.title(record.labels)}.")
    if record.outcome_type == "multiclass":
        sentences.append(f"The outcome had {len(record.classes)} unordered classes.")
    if record.outcome_type == "ordinal":
        sentences.append(f"The outcome had ordered classes: {' < '.join(record.classes)}.")
        sentences.append("It was predicted as the probability of lying above each cut point.")
    if record.outcome_type == "count":
        sentences.append("The outcome was a count, modelled with a log link.")
    if record.exposure:
        sentences.append("Each row's rate was weighted by its exposure, as a precision.")
    return sentences + (_follow_up(record) if outcome.follow_up else [])


def _follow_up(record: Record) -> list[str]:
    outcome, sentences = record.description, []
    if outcome.landmarks:
        times = listed([f"{one:,.7g}" for one in outcome.landmarks])
        each = "landmarks, which were stacked," if outcome.landmarks[1:] else "landmark"
        sentences.append(
            f"Subjects under observation at the {each} {times} were followed from there, with the "
            "variables that they had then (van Houwelingen, 2007)."
        )
    if outcome.late_entries:
        sentences.append(
            "Rows were at risk only from their entry, which was assumed to be independent of the "
            "events given all variables. Importance refers to the kinds of people who entered."
        )
    if record.learned_hazards:
        sentences.append(
            "Risks were taken from discrete-time hazards on the complementary log-log scale, with "
            "a factor shared by all times, and factors for periods where an effect changed."
        )
    if outcome.follow_up[-1].censored or outcome.late_entries:
        use = "judged against" if record.learned_hazards else "fitted to, and judged against,"
        use = (
            "The outcomes in those scores were" if outcome.treatment else f"Predictions were {use}"
        )
        sentences.append(
            f"{use} doubly robust pseudo-outcomes, from additive models of the "
            "hazards of events and of censoring, fitted within each training fold. Censoring was "
            "assumed to be independent of the events given all variables."
        )
    if outcome.follow_up[-1].competing:
        sentences.append("Other causes were treated as competing events.")
    return sentences


def _learner(record: Record) -> list[str]:
    chosen = record.learner_settings
    if record.learner == "predictions":
        return ["The predictions with and without each term were made outside this software."]
    if record.learner == "refit":
        estimator = " ".join(chosen["estimator"].split())
        held = (
            ", with the others held constant"
            if {"frame", "array"} & {*chosen.get("given", ())}
            else ""
        )
        return [
            f"Predictions came from the scikit-learn estimator {estimator}, refitted for each set "
            f"of variables{held}."
        ]
    sentences = _ensemble(record) if record.base_learners else [_networks_alone(record)]
    if record.screened:
        sentences.append(
            "Curves, products and trees used the columns chosen by iterated sure independence "
            "screening (Fan and Lv, 2008), on the training rows alone."
        )
    if chosen.get("tuned"):
        where = "on the same data" if record.folds == 1 else "within each training fold"
        sentences.append(f"All tuning was done {where}.")
    if not record.base_learners or "network" in record.base_learners:
        sentences += _network_settings(record)
    return sentences


def _ensemble(record: Record) -> list[str]:
    """A base learner that every fold dropped is not named."""
    used = [_BASE_LEARNERS.get(name, name.replace("_", " ")) for name in record.base_learners]
    if len(used) == 1:
        made = f"{used[0]}, the only base learner with an ensemble weight above zero"
    else:
        made = (
            f"a stacked ensemble, whose base learners with a weight in any fold were {listed(used)}"
        )
    if record.learner == "separate":
        return [f"Predictions came from {made}, fitted separately for each set of variables."]
    return [
        f"Predictions came from {made}.",
        "Each prediction without some variables was the projection of the full prediction on the "
        "variables that remained.",
    ]


def _networks_alone(record: Record) -> str:
    tuned = record.learner_settings.get("tuned")
    if record.learner == "separate":
        model = "ensemble of neural networks" if tuned else "neural network"
        return (
            f"Predictions came from a separate {model} for each set of variables (Feng et al., "
            "2018)."
        )
    model = "an ensemble of augmented neural networks, each" if tuned else "an augmented network,"
    return (
        f"Predictions came from {model} trained with masked inputs to predict from every set of "
        "variables that is needed (Feng et al., 2018)."
    )


def _network_settings(record: Record) -> list[str]:
    chosen = record.learner_settings
    details = [
        f"{label}: {_setting_text(name, chosen[name])}"
        for name, label in _NETWORK_SETTINGS.items()
        if chosen.get(name) is not None
        and not (record.learner == "separate" and name in ("fill", "tasks"))
    ]
    return [f"The network settings were {'; '.join(details)}."] if details else []


def _setting_text(name: str, value: Any) -> str:
    """A setting's value or, where the folds chose differently, its values."""
    values = list(value) if isinstance(value, list | tuple) else [value]
    if name == "hidden_layers":
        structures = values if values and isinstance(values[0], list | tuple) else [values]
        values = ["-".join(map(str, sizes)) or "none" for sizes in structures]
    if values and all(isinstance(entry, int | float) for entry in values):
        values = [
            f"{entry:,}" if isinstance(entry, int) else f"{entry:.3g}"
            for entry in (min(values), max(values))
        ]
        return " to ".join(dict.fromkeys(values))
    return " or ".join(dict.fromkeys(str(entry).replace("_", " ") for entry in values))


def _missing_cells(record: Record) -> list[str]:
    if not record.missing_cells:
        return []
    given = record.learner_settings.get("given", ())
    if "frame" in given or "array" in given:
        treatment = "passed on to the estimator"
    elif record.learner == "refit":
        treatment = (
            "imputed from the training rows, with indicators, unless the estimator took them"
        )
    elif record.learner_settings.get("missing_bit") == "shared":
        treatment = "masked, in the same way as a variable that is left out"
    else:
        treatment = "masked and marked as not measured, so that importance includes missingness"
    cells, ranges = counted(record.missing_cells, "cell"), list(record.normal_ranges)
    sentences = [f"No row was dropped for a missing predictor ({cells})."]
    if ranges:
        sentences.append(
            f"Missing values of {listed(ranges, most=6)} were presumed normal and filled from "
            "given normal ranges."
        )
    return [*sentences, f"{'Any other missing' if ranges else 'Missing'} values were {treatment}."]


def _cross_fitting(record: Record) -> list[str]:
    if record.learner == "predictions":
        made = f" ({record.folds} folds)" if record.folds and record.folds > 1 else ""
        return [f"They were taken to be out-of-fold predictions{made}."]
    repeated = f", repeated {record.repeats} times and averaged" if record.repeats > 1 else ""
    if record.folds == 1:
        return [
            f"Models were fitted and evaluated on the same rows, without cross-fitting{repeated}; "
            "overfitting can inflate such estimates."
        ]
    how = f"{record.folds}-fold cross-fitting{' on given folds' if record.given_folds else ''}"
    return [f"Predictions were evaluated on held-out rows by {how}{repeated}."]


def _software(record: Record) -> str:
    version = record.versions.get("leftout")
    seed = "" if record.seed is None else f", with random seed {record.seed}"
    return f"The analysis was run in leftout{f' {version}' if version else ''}{seed}."
