"""Tables for a paper, read back by other programs."""

import shutil
import subprocess

import docx
import openpyxl
import pytest
from markdown_it import MarkdownIt

from leftout import InputError, load
from leftout.results.text.formatting import printable
from tests.results.test_report import Page

MARKUP = (r"\input{a} & 5% #1", "[1]*b*_c_ | `d`", "--x~^y", "<b>≥ α</b>", "=SUM(A1)", "007")  # noqa: RUF001


@pytest.fixture(scope="module")
def result(make_current):
    values = {name: 0.1 - 0.01 * at for at, name in enumerate(MARKUP)}
    return make_current(values, missingness=["007"])


def test_word_has_the_rounded_table_with_labels(with_copies, tmp_path):
    with_copies.export(tmp_path / "a.docx", level=0.9, labels={"calls": "Calls\x00"})
    document = docx.Document(tmp_path / "a.docx")
    header, first, *rest = [[cell.text for cell in row.cells] for row in document.tables[0].rows]
    assert header == ["Term", "Estimate", "90% interval", "p", "Adjusted p", "Note"]
    low, high = with_copies.together(level=0.9).loc[0, ["conf_low", "conf_high"]]
    assert first[:3] == ["minutes + charge", "0.100", f"{low:.3f} to {high:.3f}"]
    assert f"{first[-1]}: together." in document.paragraphs[-1].text
    assert rest[2][0] == r"Calls\x00"
    assert "predicting chd = yes" in document.paragraphs[0].text


def test_excel_has_numbers_as_numbers_and_no_formula(result, tmp_path):
    result.export(tmp_path / "a.xlsx")
    names, estimates = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.columns)[:2]
    assert [cell.value for cell in names[1:-1]] == list(MARKUP[:-1])
    assert {cell.data_type for cell in names} == {"s"}
    assert [cell.value for cell in estimates[1:]] == [0.1, 0.09, 0.08, 0.07, 0.06, 0.05]


def test_markdown_shows_names_as_they_are(make_current, awkward_names, tmp_path):
    names = (*MARKUP, *awkward_names)
    make_current(dict.fromkeys(names, 0.1)).export(tmp_path / "a.md")
    page = Page(MarkdownIt().enable("table").render((tmp_path / "a.md").read_text("utf-8")))
    assert page.tags == {"p", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(map(printable, names)) <= set(page.pieces)


@pytest.mark.skipif(
    not shutil.which("pdflatex") or not shutil.which("pdftotext"), reason="no LaTeX"
)
def test_latex_sets_names_as_they_are(result, make_current, tmp_path):
    result.export(tmp_path / "short.tex")
    make_current({f"x_{at}": 0.1 for at in range(80)}).export(tmp_path / "long.tex")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}"
        r"\begin{document}\input{short}\input{long}\end{document}"
    )
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "paper"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, text=True)
    for shown in ("input{a} & 5% #1", "[1]*b*", "--x", "<b>≥", "mostly missingness", "79"):
        assert shown in text


def test_export_refuses_other_formats(result, tmp_path):
    with pytest.raises(InputError, match=r"must end in \.docx"):
        result.export(tmp_path / "a.pdf")


@pytest.mark.parametrize(
    ("name", "way"), [("a.DOCX", "export"), ("a.csv", "to_csv"), ("a.html", "report")]
)
def test_save_refuses_the_name_of_another_kind_of_file(result, tmp_path, name, way):
    with pytest.raises(InputError, match=way):
        result.save(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.json", "a", "run.2026"])
def test_save_takes_any_name_that_does_not_mislead(result, tmp_path, name):
    result.save(tmp_path / name)
    assert load(tmp_path / name).table().equals(result.table())
