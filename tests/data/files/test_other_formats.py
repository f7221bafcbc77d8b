import datetime
import gzip
import sys
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pandas as pd
import polars
import psutil
import pyreadstat
import pytest
import xlwt
from pyxlsbwriter import XlsbWriter

from leftout import InputError
from leftout.data.files.formats import read_table
from leftout.data.files.table import ReadOptions

ROWS = [["dose", "site", "y"], [1.5, "Orléans", 0], ["NA", " None ", 1], ["2,5", 3, 1]]
EXPECTED = {"dose": [1.5, None, 2.5], "site": ["Orléans", "None", "3"], "y": [0, 1, 1]}
SURVEY = pd.DataFrame({"mood": [2.0, 1.0, 9.0], "age": [30.0, 41.0, 999.0], "y": [0.0, 1.0, 1.0]})
MOODS = {"mood": {1: "low", 2: "high", 9: "Refused"}}


def cells(name, **options):
    frame = read_table(Path(name), ReadOptions("y", **options)).frame
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def save_workbook(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save("book.XLSX")
    return "book.XLSX"


def test_the_table_is_found_behind_other_sheets_below_a_title_and_beside_a_margin():
    laid_out = [[], ["Trial"], [], *([None, *row] for row in ROWS)]
    assert cells(save_workbook(blank=[], notes=[["Read me"]], data=laid_out)) == EXPECTED


def test_an_old_workbook_reads_the_same():
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("data")
    for row, values in enumerate(ROWS):
        for column, value in enumerate(values):
            sheet.write(row, column, value)
    workbook.save("book.xls")
    assert cells("book.xls") == EXPECTED


def test_two_sheets_that_name_the_outcome_need_a_choice():
    book = save_workbook(old=ROWS[:2], new=ROWS)
    with pytest.raises(InputError, match=r"'old' or 'new'. Choose with --sheet"):
        cells(book)
    with pytest.raises(InputError, match=r"no sheet 'newer'. The sheets are 'old', 'new'"):
        cells(book, sheet="newer")
    assert cells(book, sheet="new") == cells(book, sheet="2") == EXPECTED


def test_workbook_dates_booleans_and_headers_keep_their_meaning():
    day, noon = datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 3, 12)
    book = save_workbook(data=[["seen\non", 2020, "y"], [day, True, 0], [noon, None, 1]])
    assert cells(book) == {
        "seen on": [pd.Timestamp(day), noon],
        "2020": [True, None],
        "y": [0, 1],
    }


def test_a_workbook_footer_is_named_by_its_row_in_the_sheet():
    with pytest.raises(InputError, match=r"Row 7 .* footer"):
        cells(save_workbook(data=[[], *ROWS, [], ["Source: the ministry"]]))


def test_parquet_is_read_from_a_path_that_looks_like_a_pattern():
    Path("site=3").mkdir()
    polars.DataFrame(EXPECTED).write_parquet("site=3/data[1].parquet")
    polars.DataFrame({"y": [7]}).write_parquet("site=3/data1.parquet")
    assert cells("site=3/data[1].parquet") == EXPECTED


def test_parquet_with_dates_and_nested_cells_is_read():
    polars.DataFrame({"y": [[1], None], "day": [datetime.date(2020, 1, 2)] * 2}).write_parquet(
        "d.pq"
    )
    assert cells("d.pq") == {"y": ["[1]", None], "day": [pd.Timestamp("2020-01-02")] * 2}


@pytest.mark.parametrize("levels", [["10", "2", None], [10, 2, None]])
def test_parquet_categories_of_digits_stay_categories(levels):
    pd.DataFrame({"y": pd.Categorical(levels)}).to_parquet("data.parquet")
    column = read_table(Path("data.parquet"), ReadOptions("y")).frame["y"]
    assert (column.dtype, column.count()) == ("category", 2)


def test_parquet_keeps_names_that_differ_in_case_and_a_named_index():
    frame = pd.DataFrame({"Y": [1, 2], "y": [3, 4]}, pd.Index([7, 5], name="year"))
    frame.to_parquet("named.parquet")
    frame.rename_axis(None).to_parquet("unnamed.parquet")
    assert cells("named.parquet") == {"year": [7, 5], "Y": [1, 2], "y": [3, 4]}
    assert cells("unnamed.parquet") == {"Y": [1, 2], "y": [3, 4]}


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_needs_no_choice(state):
    workbook = openpyxl.load_workbook(save_workbook(data=ROWS, cache=ROWS[:2]))
    workbook["cache"].sheet_state = state
    workbook.save("book.xlsx")
    assert cells("book.xlsx") == EXPECTED
    assert cells("book.xlsx", sheet="cache")["y"] == [0]


def test_a_merged_cell_counts_for_each_of_its_rows():
    rows = [[], [None, "ward", "y"], [None, "east", 0], [None, None, 1], [None, None, 2]]
    workbook = openpyxl.load_workbook(save_workbook(data=rows))
    workbook.active.merge_cells("B3:B4")
    workbook.save("book.xlsx")
    assert cells("book.xlsx")["ward"] == ["east", "east", None]


def test_a_merged_cell_of_an_opendocument_sheet_counts_for_each_of_its_rows():
    table = pd.DataFrame({"ward": ["east", "east", "west", "west"], "bed": [1, 2, 1, 2], "y": 0})
    with pd.ExcelWriter("book.ods") as writer:
        table.set_index(["ward", "bed"]).to_excel(writer, sheet_name="notes", startrow=1)
        table.set_index(["ward", "bed"]).to_excel(writer, sheet_name="data", startrow=2, startcol=2)
    assert cells("book.ods", sheet="data")["ward"] == table.ward.tolist()


def test_a_binary_workbook_reads_the_same():
    with XlsbWriter("book.xlsb") as writer:
        writer.add_sheet("data")
        writer.write_sheet(ROWS)
    assert cells("book.xlsb") == EXPECTED


def test_an_opendocument_workbook_reads_the_same():
    pd.DataFrame(ROWS).to_excel("book.ods", index=False, header=False)
    assert cells("book.ods") == EXPECTED


@pytest.mark.parametrize(
    ("suffix", "writer"), [("por", "por"), ("xpt", "xport"), ("sas7bdat", "sas7bdat")]
)
def test_other_statistical_formats_give_their_values_and_variable_labels(suffix, writer):
    if not hasattr(pyreadstat, f"write_{writer}"):
        pytest.skip("this pyreadstat cannot write the format")
    frame, path = SURVEY.rename(columns=str.upper), Path(f"s.{suffix}")
    getattr(pyreadstat, f"write_{writer}")(frame, path, column_labels={"AGE": "Age at entry"})
    found = read_table(path, ReadOptions("Y")).frame
    assert found.to_dict("list") == frame.to_dict("list")
    assert found.attrs["labels"] == {"AGE": "Age at entry"}


@pytest.mark.parametrize(
    ("name", "write"), [("s.dta", pyreadstat.write_dta), ("s.sav", pyreadstat.write_sav)]
)
def test_value_labels_become_levels_in_the_order_of_their_codes(name, write):
    write(SURVEY, name, variable_value_labels=MOODS)
    mood = read_table(Path(name), ReadOptions("y")).frame["mood"]
    assert mood.tolist() == ["high", "low", "Refused"]
    assert mood.cat.categories.tolist() == ["low", "high", "Refused"]
    assert cells(name, missing=("Refused",), numeric=("mood",))["mood"] == [2, 1, None]
    assert cells(name, missing=("9",))["mood"] == ["high", "low", None]


def test_a_number_with_one_labelled_code_needs_a_decision():
    pyreadstat.write_sav(SURVEY, "s.sav", variable_value_labels={"age": {999: "Unknown"}})
    with pytest.raises(InputError, match=r"'age' \(999 is 'Unknown'\).*give it to --na"):
        cells("s.sav")
    assert cells("s.sav", missing=("Unknown",))["age"] == [30, 41, None]
    assert cells("s.sav", categorical=("age",))["age"] == ["30", "41", "Unknown"]


def test_values_that_spss_declares_missing_are_missing():
    pyreadstat.write_sav(SURVEY, "s.sav", missing_ranges={"age": [999]})
    assert cells("s.sav")["age"] == [30, 41, None]


def test_sas_takes_its_labels_from_the_catalog_beside_it(monkeypatch):
    pyreadstat.write_xport(SURVEY, "s.xpt", variable_format={"mood": "MOODS"})
    assert cells("s.xpt") == SURVEY.to_dict("list")
    # Only SAS itself can write a catalog.
    catalog = SimpleNamespace(value_labels={"MOODS": MOODS["mood"]})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_: (None, catalog))
    Path("formats.sas7bcat").touch()
    assert cells("s.xpt")["mood"] == ["high", "low", "Refused"]


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"install pyreadstat"):
        read("x", "s.dta")


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "parquet", "dta", "sav", "sas7bdat", "xpt"])
def test_a_damaged_or_absent_file_is_refused(read, suffix):
    with pytest.raises(InputError, match=f"Cannot read .*{suffix} as "):
        read("a,y\n1,2\n" * 50, f"data.{suffix}")
    with pytest.raises(InputError, match="No such file"):
        cells(f"absent.{suffix}")


def test_a_file_past_the_memory_at_hand_is_refused(read, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100_000))
    text = "a,y\n" + "1,2\n" * 10_000
    polars.DataFrame({"y": [0] * 10_000}).write_parquet("data.parquet")
    for attempt in [
        lambda: read(text),
        lambda: read(gzip.compress(text.encode())),
        lambda: read(text[:20_000]),
        lambda: cells("data.parquet"),
        lambda: cells(save_workbook(data=ROWS * 200)),
    ]:
        with pytest.raises(InputError, match="memory"):
            attempt()


def test_a_workbook_duration_stays_a_duration():
    waits = [datetime.timedelta(hours=30), datetime.timedelta(minutes=5)]
    book = save_workbook(data=[["wait", "y"], *zip(waits, [0, 1], strict=True)])
    assert cells(book)["wait"] == waits


def test_stata_integers_with_a_gap_and_one_labelled_code_need_a_decision():
    ages = pd.Series([30, None, 999], dtype=object)
    labels = {"age": {999: "Unknown"}}
    pyreadstat.write_dta(SURVEY.assign(age=ages), "s.dta", variable_value_labels=labels)
    with pytest.raises(InputError, match=r"'age' \(999 is 'Unknown'\)"):
        cells("s.dta")
