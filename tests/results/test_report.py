import base64
import re
from html.parser import HTMLParser

import pytest

from leftout.results.options import TableOptions
from leftout.results.text import methods, question_methods
from leftout.results.text.citations import references_in
from leftout.results.text.formatting import printable


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.pieces = set(), [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "srcset", "href")]

    def handle_data(self, data):
        self.pieces.append(data)


def report_of(result, folder, **options):
    result.report(folder / "report.html", **options)
    return Page((folder / "report.html").read_text(encoding="utf-8"))


def test_the_report_has_every_part_and_loads_nothing(make_result, tmp_path):
    result = make_result(
        [0.3, 0.1, 0.5, 0.1, 0.2, 0.1],
        subgroups=["F", "M"],
        groups={"x0": ["sbp", "ldl"]},
        warnings=["There are few events."],
    )
    page = report_of(result, tmp_path, level=0.9, adjust="bh", interval="plain")
    for part in (
        "There are few events.",
        "x0 0.300 0.010 0.284 to 0.316 <0.001 <0.001 1 x1",
        "sex: F - M x0 0.300 0.253 to 0.347",
        "The 90% confidence intervals are symmetric",
        "Benjamini Y, Hochberg Y (1995)",
        "chd outcome 0",
        "Python package, version 0.1.0",
        "x0 sbp and ldl",
        "Random seed 7. leftout 0.1.0, jax 0.10.0.",
    ):
        assert part in page.text
    assert len(page.addresses) == 2
    for address in page.addresses:
        svg = base64.b64decode(address.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert b"90%" in svg


def test_names_stay_text_in_the_report_and_the_notebook(make_result, awkward_names, tmp_path):
    tag = "</title><script>\x1b"
    result = make_result(
        [0.1] * 18,
        terms=awkward_names,
        subgroups=[tag, "b"],
        warnings=[tag],
        groups={tag: [tag, "b"]},
        adjusted_for=[tag],
        versions={tag: tag},
        **dict.fromkeys(["outcome", "by", "weights", "clusters"], tag),
    )
    for page in (report_of(result, tmp_path), Page(result._repr_html_())):
        assert "table" in page.tags
        assert "script" not in page.tags
        assert "\x1b" not in page.text
        assert all(printable(name) in page.text for name in (*awkward_names, tag))


def test_a_long_report_plots_the_leading_terms_and_the_p_values(make_current, tmp_path):
    values = {f"x{at}": at / 5000 for at in range(2000)}
    page = report_of(make_current(values, diagonal=True), tmp_path)
    _, forest, quantiles = (
        base64.b64decode(one.partition(",")[2]).decode() for one in page.addresses
    )
    assert re.findall(r">x(\d+)<", forest) == [str(number) for number in range(1999, 1969, -1)]
    assert "QQ plot of 2,000 p-values" in quantiles
    assert "The leading 1,000 of 2,000 rows" in page.text


def test_the_report_ranks_a_set_in_place_of_its_columns(with_copies, tmp_path):
    text = report_of(with_copies, tmp_path).text
    assert "The lead of minutes + charge over all others is beyond chance." in text
    assert re.search(r"minutes \+ charge together [^a-z]+to[^a-z]+ 1 minutes alone", text)
    assert re.search(r"calls [^a-z]+to[^a-z]+ 2 area", text)


def test_the_methods_say_when_an_estimate_was_raised(make_current):
    assert "In 1 row of the results, the estimate was raised" in paragraph_of(
        make_current({"a": 0.0}, z=[8])
    )
    assert "raised" not in paragraph_of(make_current({"a": 0.1}, z=[8]))


def paragraph_of(result, **options):
    view = result._view(TableOptions(**options), result._names())
    return " ".join([*methods.fit_sentences(result.diagnostics), *question_methods.sentences(view)])


REFIT = {"learner": "refit", "learner_settings": {"estimator": "Ridge(alpha=2,\n    tol=1)"}}
STACK = {
    "learner": "stack",
    "learner_settings": {"share_of_additive": [0.4], "share_of_trees": [0.6], "fill": "mean"},
}
ORDERED = {"order": "day", "n_clusters": 20}
CHOSEN = {"hidden_layers": [[5, 5], [8], [5, 5]], "penalty": [1e-4, 1e-6], "steps": 4000}


@pytest.mark.parametrize(
    ("settings", "options", "said", "unsaid"),
    [
        ({}, {}, "by 5-fold cross-fitting.", "Lundborg"),
        ({"repeats": 4}, {}, "repeated 4 times", "clusters"),
        ({"folds": 1}, {}, "without cross-fitting", "fold "),
        ({"score": [1, 2, 3]}, {}, "score test", "Wald"),
        ({"score": [1, 2, 3], "measure": "auc"}, {}, "need not change this measure", "R²"),
        ({"kind": "marginal"}, {}, "prediction from no variable", "left out"),
        ({"kind": "shapley"}, {}, "All subsets", "sampling of subsets"),
        ({"kind": "shapley", "shapley_subsets": 64, "subset_error": [0] * 3}, {}, "64", "All sub"),
        ({"outcome_type": "multiclass", "classes": list("abc")}, {}, "3 unordered", "AUC"),
        (REFIT, {}, "Ridge(alpha=2, tol=1)", "network"),
        (REFIT | {"missing_cells": 3}, {}, "imputed", "masked"),
        ({"learner": "separate"}, {}, "separate ensemble", "masked"),
        ({"learner": "predictions", "folds": None, "seed": None}, {}, "outside", "seed"),
        ({"learner_settings": CHOSEN}, {}, "5-5 or 8; penalty: 1e-06 to 0.0001;", "were chosen"),
        ({"missing_cells": 1}, {}, "marked as not measured", "normal range"),
        (
            {"missing_cells": 1, "learner_settings": {"missing_bit": "shared"}},
            {},
            "same way",
            "marked",
        ),
        ({"missing_cells": 1, "normal_ranges": {"K": [3, 5]}}, {}, "K were presumed", "imputed"),
        ({"clusters": "site", "n_clusters": 40}, {}, "site as clusters (40 in", "duplicates"),
        ({"copied_rows": True}, {}, "exact duplicates as clusters", "rows with the same"),
        ({"weights": "w"}, {}, "sampling weights in w", "clusters"),
        ({"subgroups": ["F", "M"]}, {"simultaneous": True}, "terms within each subgroup", "false"),
        (STACK, {}, "were a penalised additive model and boosted trees", "network"),
        (ORDERED | {"gap_between_folds": True}, {}, "left out of its training", "clusters"),
        (ORDERED | {"gap_between_folds": False}, {}, "20 blocks", "left out of its training"),
        (ORDERED | {"given_folds": True}, {}, "on given folds", "left out of its training"),
        (ORDERED | {"clusters": "firm", "n_crossed": 5}, {}, "firm and blocks of day", "long-run"),
        ({"score": [1, 2, 3]}, {"threshold": 0.1}, "at most 0.1 was tested by a Wald", "Lundborg"),
        ({"imputations": 10}, {}, "10 imputed tables", "masked and"),
        ({}, {"adjust": "none"}, "not adjusted", "Holm"),
        ({}, {"interval": "plain"}, "influence function alone", "upper limit"),
    ],
)
def test_the_methods_paragraph_follows_the_options(make_result, settings, options, said, unsaid):
    paragraph = paragraph_of(make_result(**settings), **options)
    assert said in paragraph
    assert unsaid not in paragraph
    assert "None" not in paragraph
    cited = set(re.findall(r"([A-Z]\w+)(?: et al\.| and \w+)?, (\d{4})", paragraph))
    listed = {
        re.match(r"(\w+).*?\((\d{4})", entry).groups() for entry in references_in([paragraph])
    }
    assert cited == listed
