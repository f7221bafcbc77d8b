"""The numbers of docs/method.md: `python -m studies.worked_example SAheart.data`."""

from pathlib import Path

import cyclopts
import numpy as np

import leftout
from benchmarks.runner import markdown
from leftout.api.analysis import untrained
from leftout.estimand.question import question_about
from leftout.inference.bias_bounds import bias_bounds
from leftout.inference.conclusions import conclude
from leftout.questions.contrasts import measure_terms


def main(path: Path, column: str = "famhist") -> None:
    """Follow one column of the heart study from its held-out errors to its interval."""
    fit, request = untrained(leftout.read(path), "chd")
    question = question_about(fit.sample, request.groups, "conditional", "r2", 0)
    with fit.working() as workers:
        measured = measure_terms(fit, request, question, workers)
    at, held_out = list(request.groups).index(column), measured.overall
    y, assessment = held_out.population.targets, measured.assessments[0]
    tests, found = assessment.score_tests, conclude(measured.estimates)
    numbers = {
        "V": y.var(),
        "error of m": np.mean((y - held_out.mean(0)) ** 2),
        "error of m_s": np.mean((y - held_out.mean(question.without[at])) ** 2),
        "estimate": assessment.estimate[at],
        "plain error": assessment.plain_error[at],
        "error from repeats": np.sqrt(assessment.seed_variance[at]),
        "4 W_s": bias_bounds(held_out).reduced_variance[at],
        "B up": assessment.inflation[at],
        "B down": assessment.shortfall[at],
        "B missed": assessment.unseen[at],
        "chi-squared": tests.linear_statistic[at],
        "G_1'": tests.linear_unit[at] * tests.linear_statistic[at],
        "z": tests.learned_z[at],
        "tau": assessment.evidence.resolution[at],
    } | {name: values[at] for name, values in found._asdict().items() if name != "estimate"}
    numbers["adjusted estimate"] = found.estimate[at]
    print(markdown([{"Step": name, "Value": f"{value:.4g}"} for name, value in numbers.items()]))


if __name__ == "__main__":
    cyclopts.run(main)
