"""Section 7: mortality in intensive care. `python -m studies.icu set-a.tar.gz Outcomes-a.txt`"""

from pathlib import Path

import cyclopts

import leftout
from leftout import AugmentedNetwork
from studies.comparison import AUGMENTED, compare
from studies.icu_features import GROUPS, NORMAL_RANGES, OUTCOME, TESTS, read_stays, write_inputs
from studies.simulation import write_table

_ON_ADMISSION = "General descriptors"
_TOLERANCES = (0.1, 0.05, 0.03)
_THRESHOLDS = (0.1, 0.2, 0.3)


def tests_that_are_enough(fit: leftout.Fit, stem: Path) -> None:
    selection = fit.select(measure="auc")
    print(selection)
    table = selection.table()
    for tolerance in _TOLERANCES:
        chosen = selection.choose(tolerance)
        row = table.iloc[len(chosen)]
        print(
            f"Within {tolerance} of AUC: {', '.join(chosen)}. They lose {row.loss:.3f}, and at "
            f"most {row.loss_high:.3f}."
        )
    table.to_csv(stem.with_suffix(".csv"), index=False)
    selection.plot(tolerance=_TOLERANCES[1]).figure.savefig(stem.with_suffix(".png"), dpi=110)


def net_benefits(fit: leftout.Fit, stem: Path) -> None:
    """What each test adds to all the others, for decisions at some risks of death."""
    added = fit.added_value(thresholds=_THRESHOLDS)
    table = added.table().query("measure == 'net_benefit'").drop(columns="measure")
    write_table(table, stem.with_suffix(".csv"))
    added.plot().savefig(stem.with_suffix(".png"), dpi=110)


def main(
    records: Path, outcomes: Path, folder: Path = Path("output"), *, importance: bool = True
) -> None:
    """Write icu_importance, icu_selection and icu_net_benefit, each as a table and a figure.

    It also writes icu.csv and icu_groups.toml, for `leftout run`.

    Parameters
    ----------
    records
        An archive or folder of one set of the PhysioNet/CinC Challenge 2012 (Silva et al., 2012),
        from https://physionet.org/content/challenge-2012/
    outcomes
        That set's outcomes file.
    importance
        Also compare the importances with those of the paper's procedure, which takes longest.
    """
    frame = read_stays(records, outcomes)
    folder.mkdir(parents=True, exist_ok=True)
    write_inputs(frame, folder)
    # The descriptors are known on admission, so every model has them.
    tests = {test: GROUPS[test] for test in TESTS if test != _ON_ADMISSION}
    fit = leftout.fit(frame, OUTCOME, groups=tests, normal_ranges=NORMAL_RANGES)
    tests_that_are_enough(fit, folder / "icu_selection")
    net_benefits(fit, folder / "icu_net_benefit")
    if not importance:
        return
    penalties = [3e-3, 1e-3, 3e-4]
    paper = AugmentedNetwork((4, 3, 2), penalty=penalties, restarts=5, steps=5000, **AUGMENTED)
    learners, stem = {"Paper, augmented": paper}, folder / "icu_importance"
    compare(frame, OUTCOME, learners, stem, groups=GROUPS, normal_ranges=NORMAL_RANGES)


if __name__ == "__main__":
    cyclopts.run(main)
