"""The flags, in the sections of `--help`. Each docstring's parameters are the help text."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter
from cyclopts.validators import Number

from leftout.errors import InputError

Repeatable = Annotated[tuple[str, ...], Parameter(show_default=False)]
Numbers = Annotated[tuple[float, ...], Parameter(show_default=False)]
Switch = Annotated[bool, Parameter(show_default=False)]


@Parameter(name="*", group=Group.create_ordered("Columns"))
@dataclass(frozen=True, kw_only=True)
class ColumnFlags:
    """
    Parameters
    ----------
    outcome
        The column to predict; with --event, the time.
    group
        A group to leave out, as NAME=a,b,c. Columns may be patterns such as GCS_*. Repeatable.
    groups
        A TOML file with any of [groups], [normal_ranges], [labels] and [costs], or a .gmt file of
        gene sets.
    each
        Add every single column to the named groups. With no groups, that is the default.
    keep
        A column or pattern to use as a feature; all others are ignored. Repeatable.
    drop
        A column or pattern to ignore. Repeatable.
    categorical
        A column or pattern whose values are levels. Repeatable.
    numeric
        A column or pattern whose values are real numbers, even if some look like codes. Repeatable.
    outcome_type
        What the outcome is, if its values mislead. ordinal is for ordered classes.
    positive
        Which of two classes counts as the event. By default, the later one in sorted order.
    by
        Also estimate importance within each value of this column.
    weights
        The column of sampling weights.
    clusters
        The column that tells which rows belong together, such as a patient's id. Repeat it for
        nested or crossed clusters.
    strata
        The column of a survey's strata. Clusters are nested within them.
    order
        The column that puts dependent rows in order, such as a date.
    independent
        The rows are independent, even if an id repeats or neighbours are alike.
    exposure
        The column by which a count is divided to give a rate.
    event
        The column that tells how the time ended: 0 if censored, 1 by the event.
    censored
        The code or label of --event that means censored, such as 1 for CDISC's CNSR. Repeatable.
    horizon
        The time by which the event is predicted. Repeatable.
    cause
        The code or label of the event of interest. Other events compete with it.
    target
        Predict the risk by the horizon, or the mean time free of the event until then.
    start
        The column that tells when each row's observation begins: late entry, or a subject's visits.
    landmark
        Follow those who are under observation at this time, from there. Repeatable.
    treatment
        The column of two arms. What is predicted is then the treatment's effect on the outcome, and
        the files of its heterogeneity get -heterogeneity in their names.
    treated
        The arm that has the treatment.
    probability
        In a trial, the known chance of the treatment: a number, or a column. Otherwise it is
        estimated from all columns.
    normal_range
        COLUMN=LOW,HIGH: a missing cell there is presumed to lie in this range. Repeatable.
    """

    outcome: str
    group: Repeatable = ()
    groups: Path | None = None
    each: Switch = False
    keep: Repeatable = ()
    drop: Repeatable = ()
    categorical: Repeatable = ()
    numeric: Repeatable = ()
    outcome_type: Literal["auto", "continuous", "binary", "multiclass", "ordinal", "count"] = "auto"
    positive: str | None = None
    by: str | None = None
    weights: str | None = None
    clusters: Repeatable = ()
    strata: str | None = None
    order: str | None = None
    independent: Switch = False
    exposure: str | None = None
    event: str | None = None
    censored: Repeatable = ()
    horizon: Numbers = ()
    cause: str | None = None
    target: Literal["risk", "restricted_mean"] = "risk"
    start: str | None = None
    landmark: Numbers = ()
    treatment: str | None = None
    treated: str | None = None
    probability: str | None = None
    normal_range: Repeatable = ()


@Parameter(name="*", group=Group.create_ordered("Further questions"))
@dataclass(frozen=True, kw_only=True)
class QuestionFlags:
    """
    Parameters
    ----------
    by_class
        Also give each term's importance for each class, or each cut point of ordered classes.
    hierarchy
        Also test nested groups of dependent columns. Its files get -hierarchy in their names.
    interactions
        Also test the pairs among the five most important columns; its files get -interactions.
    effects
        Also give each column's slope and curve; its files get -effects.
    scale
        With ratio, the effects are hazard, odds or rate ratios.
    per
        COLUMN=UNITS, COLUMN=sd or COLUMN=doubling: what its effect is given for. One of those words
        alone holds for all columns. Repeatable.
    reference
        COLUMN=LEVEL: what a factor's other levels are compared with. Repeatable.
    added_value
        Also compare the risk model without and with each term; its files get -added-value. With
        --validate, it is compared on those rows too.
    risk_threshold
        A risk from which one would treat, for the net benefit of --added-value. Repeatable.
    missingness
        Also tell a column's values from the fact that they were measured; its files get
        -missingness.
    select
        Also find ever larger sets of terms, and what each loses; its files get -selection.
    cost
        NAME=VALUE: what a term costs, for --select. Any other costs 1. Repeatable.
    tolerance
        With --select, name the smallest set that surely loses no more than this.
    validate
        Also judge the fitted models on the rows of this file; its files get -validation.
    validate_by
        Also judge them within each value of this column of that file.
    without
        A column that the file of --validate lacks, or that --model is not to need. Repeatable.
    model
        Save the model as this .leftout file, for `leftout predict`. It holds no row.
    """

    by_class: Switch = False
    hierarchy: Switch = False
    interactions: Switch = False
    effects: Switch = False
    scale: Literal["difference", "ratio"] | None = None
    per: Repeatable = ()
    reference: Repeatable = ()
    added_value: Switch = False
    risk_threshold: Numbers = ()
    missingness: Switch = False
    select: Switch = False
    cost: Repeatable = ()
    tolerance: float | None = None
    validate: Path | None = None
    validate_by: str | None = None
    without: Repeatable = ()
    model: Path | None = None

    @property
    def names(self) -> list[str]:
        """The questions that have answers of their own, under the names that their files get."""
        asked = {
            "hierarchy": self.hierarchy,
            "interactions": self.interactions,
            "effects": self.effects or bool(self.scale or self.per or self.reference),
            "added-value": self.added_value,
            "missingness": self.missingness,
            "selection": self.select,
            "validation": self.validate is not None,
            "added-value-validation": self.added_value and self.validate is not None,
        }
        return [name for name, is_asked in asked.items() if is_asked]

    def check(self) -> None:
        if not self.select and (self.cost or self.tolerance is not None):
            flag = "--cost" if self.cost else "--tolerance"
            raise InputError(f"{flag} applies to the selection. Add --select, or leave it out.")
        needs = {
            "--risk-threshold": (self.risk_threshold and not self.added_value, "--added-value"),
            "--validate-by": (self.validate_by and not self.validate, "--validate"),
            "--without": (
                self.without and not (self.validate or self.model),
                "--validate or --model",
            ),
        }
        for flag, (lacks, needed) in needs.items():
            if lacks:
                raise InputError(f"{flag} applies to {needed}. Add that, or leave it out.")
        if self.without and self.added_value and self.validate:
            raise InputError(
                "--added-value needs every column in the file of --validate. Use --drop in place "
                "of --without."
            )


@Parameter(name="*", group=Group.create_ordered("Files to write"))
@dataclass(frozen=True, kw_only=True)
class OutputFlags:
    """
    Parameters
    ----------
    output
        The table as .csv or .json, the table for a paper as .docx, .tex, .md or .xlsx, or the whole
        answer as .leftout. Repeatable.
    plot
        The plot, as .png, .svg or .pdf.
    report
        One self-contained .html page with every answer.
    """

    output: Annotated[tuple[Path, ...], Parameter(show_default=False)] = ()
    plot: Path | None = None
    report: Path | None = None


@Parameter(name="*", group=Group.create_ordered("Table and plot"))
@dataclass(frozen=True, kw_only=True)
class ViewFlags:
    """
    Parameters
    ----------
    level
        The confidence level.
    simultaneous
        Widen the intervals so that they hold for all terms together.
    adjust
        How p-values are adjusted for the number of terms; bh is Benjamini-Hochberg.
    interval
        plain is the paper's interval, which does not hold near zero.
    threshold
        Test whether each importance exceeds this, instead of zero.
    plug_in
        Plot the plug-in estimate beside the corrected one.
    sort
        Order the plot by importance, or keep the order given.
    compare
        Also print the difference between two terms. Repeatable.
    compare_subgroups
        Also print each term's differences between the subgroups of --by.
    compare_horizons
        Also print each term's differences between the horizons.
    ranks
        Also print each term's rank, with an interval.
    label
        NAME=TEXT: what to show for a column, a group, a class or a level. Repeatable.
    """

    level: float = 0.95
    simultaneous: Switch = False
    adjust: Literal["holm", "bh", "none"] = "holm"
    interval: Literal["robust", "plain"] = "robust"
    threshold: float = 0.0
    plug_in: Switch = False
    sort: Annotated[bool, Parameter(negative="--no-sort")] = True
    compare: Annotated[tuple[tuple[str, str], ...], Parameter(show_default=False)] = ()
    compare_subgroups: Switch = False
    compare_horizons: Switch = False
    ranks: Switch = False
    label: Repeatable = ()


@Parameter(name="*", group=Group.create_ordered("Reading the file"))
@dataclass(frozen=True, kw_only=True)
class FileFlags:
    """
    Parameters
    ----------
    sheet
        A workbook's sheet, by name or by number from 1.
    na
        Another spelling of missing, such as -999, or COLUMN=CODE for one column. Repeatable.
    decimal
        The decimal mark: a point or a comma.
    encoding
        The encoding, if it is not UTF-8, UTF-16 or cp1252.
    skip_rows
        Ignore this many rows at the top.
    header_rows
        How many rows stand above the data, if units or questions follow the row of names.
    no_header
        The file has no row of names. Its columns are x0, x1, ...
    dry_run
        Show the role of each column, and stop.
    """

    sheet: str | None = None
    na: Annotated[Repeatable, Parameter(allow_leading_hyphen=True)] = ()
    decimal: Annotated[Literal[".", ","] | None, Parameter(show_choices=False)] = None
    encoding: str | None = None
    skip_rows: Annotated[int, Parameter(validator=Number(gte=0))] = 0
    header_rows: Annotated[int, Parameter(validator=Number(gte=1))] = 1
    no_header: Switch = False
    dry_run: Switch = False


@Parameter(name="*", group=Group.create_ordered("Analysis"))
@dataclass(frozen=True, kw_only=True)
class AnalysisFlags:
    """
    Parameters
    ----------
    kind
        What a group adds to all the other columns, to none of the other groups, or on average.
    measure
        How predictions are judged: r2, mse, brier, deviance, auc, c_index, accuracy or
        average_precision. The default is r2, and for a treatment's effect mse.
    learner
        stack joins the masked network with trees and an additive model. augmented has no trees,
        and any of the network's flags selects it. The others are refitted for each group.
    folds
        The number of cross-fitting folds, or the column that gives each row's. 1 fits and
        evaluates on the same rows, as the paper does.
    repeats
        Repetitions of the cross-fit. By default, more on small data.
    seed
        The same seed gives the same result.
    jobs
        How many cores to use. By default, all.
    progress
        Show a progress bar. By default, only on a terminal.
    scheduler
        Train on the Dask cluster at this address, such as tcp://127.0.0.1:8786.
    """

    kind: Literal["conditional", "marginal", "shapley"] = "conditional"
    measure: str | None = None
    learner: Literal["stack", "augmented", "separate", "linear", "forest", "boosting"] = "stack"
    folds: str = "5"
    repeats: Annotated[int | None, Parameter(validator=Number(gte=1))] = None
    seed: Annotated[int, Parameter(validator=Number(gte=0, lt=2**32))] = 0
    jobs: int | None = None
    progress: Annotated[bool | None, Parameter(negative="--no-progress")] = None
    scheduler: str | None = None


@Parameter(name="*", group=Group.create_ordered("Network (it chooses what is not given)"))
@dataclass(frozen=True, kw_only=True)
class NetworkFlags:
    """
    Parameters
    ----------
    hidden_layers
        The widths of the layers, such as 20,20. Repeat it to cross-validate.
    activation
        The function between layers.
    penalty
        The ridge penalty. Repeat it to cross-validate.
    fill
        What takes the place of a column that is left out.
    loss
        What training minimises.
    steps
        The number of training steps.
    batch_size
        Rows in each step.
    restarts
        How many initialisations to train.
    learning_rate
        Adam's step size.
    tasks
        How the groups to leave out are drawn in training.
    missing_bit
        Whether a missing cell and a left-out one are marked separately.
    """

    hidden_layers: Repeatable = ()
    activation: Literal["relu", "tanh", "silu", "sine"] | None = None
    penalty: Numbers = ()
    fill: Literal["conditional", "normal", "constant"] | None = None
    loss: Literal["squared", "log"] | None = None
    steps: int | None = None
    batch_size: int | None = None
    restarts: int | None = None
    learning_rate: float | None = None
    tasks: Literal["balanced", "uniform"] | None = None
    missing_bit: Literal["separate", "shared"] | None = None
