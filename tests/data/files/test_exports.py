"""Files as survey tools, registries and statistics programs write them."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import leftout
from leftout import InputError


def written(tmp_path, text, name="table.csv"):
    (path := tmp_path / name).write_text(text)
    return path


def test_qualtrics_questions_and_ticked_boxes(tmp_path):
    head = 'Q1,Q2,y\nWhich devices?,Your age,Score\n"{""ImportId"":""QID1""}",b,c\n'
    table = leftout.read(written(tmp_path, head + '"1,3",30,5\n2,41,6\n"2,4",52,7\n'), "y")
    assert table.to_dict("list") == {"Q1": ["1,3", "2", "2,4"], "Q2": [30, 41, 52], "y": [5, 6, 7]}


def test_decimal_commas_that_are_no_lists_stay_numbers(tmp_path):
    assert leftout.read(written(tmp_path, 'x,y\n"1,3",5\n"2,1",6\n'), "y").x.tolist() == [1.3, 2.1]


@pytest.mark.parametrize("outcome", [None, "AGE"])
def test_a_clinical_file_of_cbioportal(tmp_path, outcome):
    head = "#Patient Identifier\tAge\n#Identifier\tAge\n#STRING\tNUMBER\n#1\t1\nPATIENT_ID\tAGE\n"
    table = leftout.read(written(tmp_path, head + "P1\t61\nP2\t[Not Available]\nP3\t47\n"), outcome)
    np.testing.assert_array_equal(table.AGE, [61, np.nan, 47])


def test_spss_durations_and_codes_that_share_a_label(tmp_path):
    table = pd.DataFrame({"stay": 3600.0 * np.array([5, 30, 200]), "town": [1.0, 2.0, 3.0]})
    labels = {"town": {1: "Newport", 2: "Ashford", 3: "Newport"}}
    path = tmp_path / "stays.sav"
    pyreadstat.write_sav(
        table, path, variable_format={"stay": "TIME8"}, variable_value_labels=labels
    )
    read = leftout.read(path)
    assert read.stay.tolist() == pd.to_timedelta([5, 30, 200], "h").tolist()
    assert read.town.tolist() == ["Newport (1)", "Ashford", "Newport (3)"]


def test_members_of_a_gene_set_are_no_patterns(tmp_path):
    path = written(tmp_path, "set\t-\tTP53\tHLA-A*02\tCD?\tHLA-B*07\n", "sets.gmt")
    columns = ["TP53", "HLA-A*01:02", "CD4", "HLA-B*07"]
    assert leftout.read_groups(path, columns) == {"set": ["TP53", "HLA-B*07"]}


def test_formulas_that_were_never_calculated_are_refused_unless_dropped(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "study.xlsx"
    book.active.append(["kg", "twice", "y"])
    for line in range(2, 6):
        book.active.append([line, f"=2*A{line}", 9 - line])
    book.save(path)
    with pytest.raises(InputError, match="formulas in 'twice' have no values"):
        leftout.read(path, "y")
    assert list(leftout.read(path, "y", drop="twice")) == ["kg", "y"]
