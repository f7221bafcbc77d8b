"""`leftout.read`, and the flags that go with it."""

import gzip

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import leftout
from leftout import InputError
from leftout.api.analysis import untrained
from leftout.cli.options import ColumnFlags, FileFlags
from leftout.cli.study import read_study


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.csv"


def test_the_header_is_found_below_a_title_without_naming_the_outcome(path):
    path.write_text("Trial of 2024\n\ndose;site;y\n1,5;a;0\n2,5;b;1\n")
    frame = leftout.read(path)
    assert frame.to_dict("index") == {
        0: {"dose": 1.5, "site": "a", "y": 0},
        1: {"dose": 2.5, "site": "b", "y": 1},
    }
    assert "header in row 3" in frame.attrs["notes"]


def test_a_file_of_numbers_alone_has_no_header(path):
    path.write_text("1,2\n3,4\n")
    with pytest.raises(InputError, match="no_header=True"):
        leftout.read(path)
    assert leftout.read(path, no_header=True).to_dict("list") == {"x0": [1, 3], "x1": [2, 4]}


@pytest.mark.parametrize("na", ["a=9", ["a*=9.0"], {"a": 9}, {"a": [8, 9]}])
def test_a_code_for_one_column_leaves_the_others(path, na):
    path.write_text("a,b\n9,9\n1,2\n")
    np.testing.assert_array_equal(leftout.read(path, na=na), [[np.nan, 9], [1, 2]])


def test_a_sign_in_a_spelling_is_told_from_a_misspelt_column(path):
    path.write_text("dose,b,y\n<=5,n=0,0\n1,2,1\n")
    assert leftout.read(path, na=["<=5", "n=0"]).iloc[0, :2].isna().all()
    assert leftout.read(path, na="dose=<=5")["dose"].isna()[0]
    with pytest.raises(InputError, match=r"'dosr' in `na=.dosr=9.`. Did you mean 'dose'"):
        leftout.read(path, na="dosr=9")


@pytest.mark.parametrize("header", ["a,y\nmg,kg\nhow much,how heavy", "Trial,\nin,out\na,y"])
def test_a_header_of_several_rows_loses_no_data(path, header):
    path.write_text(f"{header}\n1,2\n3,4\n")
    assert leftout.read(path, "y", header_rows=3).to_dict("list") == {"a": [1, 3], "y": [2, 4]}


def test_columns_are_kept_dropped_and_declared(path):
    path.write_text('a1,a2,code,odd,y\n1,2,007,"1,250",0\n3,4,7,9,1\n')
    frame = leftout.read(path, "y", keep=["a*", "code"], drop="a2", categorical="code")
    assert list(frame) == ["a1", "code", "y"]
    assert frame["code"].cat.categories.tolist() == ["007", "7"]
    with pytest.raises(InputError, match="Unknown column 'a3' in keep"):
        leftout.read(path, keep="a3")


def test_kept_columns_are_the_only_features_and_are_never_set_aside(path, table):
    table.assign(rank=range(200), w=2, odd="1,250").to_csv(path, index=False)
    flags = ColumnFlags(outcome="y", keep=("rank,d*",), weights="w", by="sex")
    study = read_study(path, FileFlags(), flags)
    models, request = untrained(study.table, study.y, **study.arguments)
    assert list(request.groups) == ["dose", "rank"]
    assert (models.sample.uses["weights"], request.subgroups.name) == ("w", "sex")


def test_variable_labels_travel_with_the_frame(tmp_path, table):
    path, labels = tmp_path / "survey.sav", {"age": "Age at entry"}
    pyreadstat.write_sav(table, path, column_labels=labels)
    assert leftout.read(path).attrs["labels"] == labels
    assert read_study(path, FileFlags(), ColumnFlags(outcome="y")).table.attrs["labels"] == labels


def test_a_code_for_one_column_finds_a_value_label(tmp_path):
    path, unknown = tmp_path / "survey.dta", {9: "Unknown"}
    frame = pd.DataFrame({"a": [1.0, 9.0], "b": [9.0, 9.0]})
    pyreadstat.write_dta(frame, path, variable_value_labels={"a": unknown, "b": unknown})
    assert leftout.read(path, na="a=Unknown").isna().sum().tolist() == [1, 0]


def test_gene_sets_are_cut_to_the_table_and_the_rest_is_named(tmp_path):
    path = tmp_path / "sets.GMT.gz"
    path.write_bytes(gzip.compress(b"A\tabout A\tTP53\tMYC\tMYC\tZZZ\t\r\n\r\nB\t\tYYY\r\n"))
    with pytest.warns(leftout.ReliabilityWarning, match="lacks 2 of the 4 .*'ZZZ', 'YYY'.*'B'"):
        assert leftout.read_groups(path, ["MYC", "TP53", "age"]) == {"A": ["TP53", "MYC"]}
    with pytest.raises(InputError, match="same capitals"):
        leftout.read_groups(path, ["Myc", "Trp53"])


def test_a_groups_file_gives_its_patterns_columns(tmp_path, table):
    (tmp_path / "groups.toml").write_text('[groups]\nboth = ["age", "d*"]\n[costs]\nboth = 2')
    assert leftout.read_groups(tmp_path / "groups.toml", table) == {"both": ["age", "dose"]}


@pytest.mark.parametrize("place", [0, 30, 250, None])
def test_a_table_with_genes_in_its_rows_is_recognised(path, place):
    names = [f"GENE{number}" for number in range(300)]
    if place is not None:
        names[place] = "y"
    samples = [f"S{number}" for number in range(40)]
    matrix = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 40)), names, samples)
    matrix.to_csv(path, index_label="gene")
    with pytest.raises(InputError, match="genes, in its rows"):
        leftout.read(path, "y")
    with pytest.raises(InputError, match="genes, in its rows"):
        leftout.fit(matrix, np.arange(40) if place is None else "y")


@pytest.mark.parametrize("options", [{}, {"drop": "firm"}])
def test_a_last_row_that_is_only_named_total_is_data(path, table, options):
    firms = [*(f"firm {number}" for number in range(199)), "Total"]
    table.assign(firm=firms).to_csv(path, index=False)
    frame = leftout.read(path, "y", **options)
    assert len(frame) == 200
    assert "row 201, with 'Total', read as data" in frame.attrs["notes"]
