"""Runs the examples of the README, the manual and the docstrings, and follows the links."""

import doctest
import re
import subprocess
import sys
from importlib import import_module

import matplotlib
import pytest

import leftout
from manual.agreement import disagreements
from manual.pages import PAGES, ROOT, generated_pieces, has_examples, rerun
from manual.refresh import refresh

TEXTS = {page.name: page.read_text(encoding="utf-8") for page in PAGES}


@pytest.mark.parametrize("name", [name for name, text in TEXTS.items() if has_examples(text)])
def test_a_pages_examples_run_and_give_what_it_shows(name, tmp_path):
    matplotlib.use("agg")
    fresh = rerun(TEXTS[name], tmp_path)
    assert fresh.false_claims == []
    pieces = zip(generated_pieces(TEXTS[name]), generated_pieces(fresh.text), strict=True)
    differences = [one for written, now in pieces for one in disagreements(written, now)]
    assert not differences, "\n\n".join([*differences, "`make guide` writes the pages again."])


def test_a_refresh_writes_outputs_values_and_figures_and_names_false_claims(tmp_path):
    page = tmp_path / "page.md"
    code = "```python\nx = 6 * 7\nprint(x)\nopen('a.png', 'w').write('drawn')\n```\n\n"
    rest = "\n<!-- claim\nassert x < 0\nassert x > 0\n-->\n![A](a.png) It is <!--=x-->{}<!--/-->.\n"
    page.write_text(code + "```output\nstale\n```\n" + rest.format(0))
    assert refresh(page) == ["assert x < 0"]
    assert page.read_text() == code + "```output\n42\n```\n" + rest.format(42)
    assert (tmp_path / "a.png").read_text() == "drawn"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_site_builds_with_its_formulas_and_every_public_name(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    reference = (tmp_path / "python.html").read_text(encoding="utf-8")
    assert [name for name in leftout.__all__ if f'id="leftout.{name}"' not in reference] == []
    site = "".join(page.read_text(encoding="utf-8") for page in tmp_path.glob("*.html"))
    formulas = re.findall(r"<math .*?</math>", site, re.DOTALL)
    assert formulas
    # A command that the converter does not know stays in the formula as it was typed.
    assert [formula for formula in formulas if "\\" in formula] == []


def test_the_citation_and_the_changelog_name_this_release():
    assert f"\nversion: {leftout.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    release = ".".join(leftout.__version__.split(".")[:2])
    assert f"\n## {release}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "name", ["api.analysis", "api.external", "learners.augmented", "estimand.groups"]
)
def test_docstring_examples_run(name):
    outcome = doctest.testmod(import_module(f"leftout.{name}"))
    assert outcome.attempted
    assert not outcome.failed
