"""The check of the manual's outputs, on forgeries and on another processor's rounding."""

import re

import pytest

from manual.agreement import disagreements
from manual.pages import PAGES, generated_pieces

PRINTOUT = """\
The effect varies with these columns (p = 0.002).
2,982 rows.
With all columns, the R² is 0.504.

3 of 4 terms add something that the other columns do not give.
The largest estimate is that of nodes: without it, the R² falls by 0.076 (95% interval 0.061 to
  0.096).

term   estimate    95% interval       p  adjusted p
nodes     0.076  0.061 to 0.096  <0.001      <0.001
size      0.007  0.003 to 0.015  <0.001      <0.001
grade     0.006  0.002 to 0.014   0.020       0.040
age       0.002  0.000 to 0.023   0.803       0.803

term    contrast  hazard ratio  95% interval
meno    per unit          1.27  0.97 to 1.66
slope  -0.0002 (-0.0040 to 0.0036)*
"""
ON_ANOTHER_PROCESSOR = """\
The effect varies with these columns (p < 0.001).
2,982 rows.
With all columns, the R² is 0.509.

3 of 4 terms add something that the other columns do not give.
The largest estimate is that of nodes: without it, the R² falls by 0.08 (95% interval 0.06 to 0.10).

term   estimate      95% interval       p  adjusted p
nodes    0.08    0.06   to 0.10    <0.001      <0.001
grade    0.0071  0.0026 to 0.0148   0.012       0.024
size     0.006   0.002  to 0.014   <0.001       0.001
age      0.003   0.000  to 0.024    0.655       0.655

term    contrast  hazard ratio  95% interval
meno    per unit          1.29  0.98 to 1.69
slope  0.0000 (-0.0038 to 0.0038)*
"""
NODES, SIZE = (line + "\n" for line in PRINTOUT.splitlines()[9:11])
FORGERIES = {
    "a row missing": (NODES, ""),
    "a row added": (NODES, NODES + NODES.replace("nodes", "stage")),
    "a row twice": (NODES, 2 * NODES),
    "another ranking": (NODES + SIZE, SIZE + NODES),
    "another term": ("that of nodes", "that of size"),
    "a finding lost": ("0.096  <0.001", "0.096   0.900"),
    "a finding just lost": ("0.040", "0.060"),
    "a finding in a sentence": ("p = 0.002", "p = 0.200"),
    "a far smaller p-value": ("0.803       0.803", "0.100       0.100"),
    "an interval above zero": ("0.000 to 0.023", "0.002 to 0.023"),
    "an interval above one": ("0.97 to", "1.02 to"),
    "a star": (")*", ")"),
    "a mark": ("0.803\n", "0.803  may be too low\n"),
    "a denial": ("terms add something", "terms add nothing"),
    "a count": ("3 of 4", "1 of 4"),
    "a count by one": ("2,982", "2,983"),
    "a level": ("(95% interval", "(90% interval"),
    "a sign": ("-0.0002", "0.0002"),
    "an estimate": ("nodes     0.076", "nodes     0.086"),
    "an end": ("0.000 to 0.023", "0.000 to 0.030"),
    "an end on the next line": ("  0.096)", "  0.110)"),
    "a lone number": ("0.504", "0.550"),
    "nothing": (PRINTOUT, ""),
}


def test_another_processors_output_agrees():
    assert disagreements(PRINTOUT, ON_ANOTHER_PROCESSOR) == []


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_forgery_disagrees(forgery):
    forged = PRINTOUT.replace(*FORGERIES[forgery])
    assert disagreements(PRINTOUT, forged)
    assert disagreements(forged, PRINTOUT)


WITH_OUTPUTS = [page for page in PAGES if generated_pieces(page.read_text(encoding="utf-8"))]


@pytest.mark.parametrize("page", WITH_OUTPUTS, ids=lambda page: page.name)
def test_no_line_of_the_manuals_outputs_can_go_or_change_its_sign(page):
    for output in generated_pieces(page.read_text(encoding="utf-8")):
        assert disagreements(output, output) == []
        lines = output.splitlines()
        for at in (at for at, line in enumerate(lines) if line.strip()):
            assert disagreements(output, "\n".join(lines[:at] + lines[at + 1 :]))
        for number in list(re.finditer(r"(?<= )\d\.0*[1-9]\d*\b", output))[:20]:
            assert disagreements(output, f"{output[: number.start()]}-{output[number.start() :]}")
