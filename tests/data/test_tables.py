import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import polars
import pyarrow
import pytest
from pandas.testing import assert_frame_equal

from whybox import WhyboxError, WhyboxWarning
from whybox.io.column_types import ColumnType
from whybox.io.concepts import Vocabulary
from whybox.io.frame_state import frame_from_state, frame_to_state
from whybox.io.frames import like, to_pandas
from whybox.io.tables import open_table, read_table
from whybox.io.writing import write_csv, write_parquet

CLEAN = "town,amount,joined,smokes,member\nZoë's,1234.5,2024-01-31,yes,true\nOst,-2.25,2024-02-01,no,false\n"
CLEAN += "Ost,,2024-12-25,yes,true\n"
EXPECTED = pd.DataFrame(
    {
        "town": ["Zoë's", "Ost", "Ost"],
        "amount": [1234.5, -2.25, np.nan],
        "joined": pd.to_datetime(["2024-01-31", "2024-02-01", "2024-12-25"]).as_unit("us"),
        "smokes": ["yes", "no", "yes"],
        "member": [True, False, True],
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace("1234.5", "1.234,5").replace("2.25", "2,25")


def dated(*dates):
    text = CLEAN
    for old, new in zip(("2024-01-31", "2024-02-01", "2024-12-25"), dates, strict=True):
        text = text.replace(old, new)
    return text


@pytest.fixture
def read(tmp_path):
    def read(content, name="table [1].csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "|").replace("\n", "\r"),
        CLEAN.replace("Ost,", ' "Ost" ,'),
        dated("31.01.2024", "1.2.2024", "25.12.2024"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n", 2),
        "\ufeff" + CLEAN.replace(",", " , "),
        "Members, by town\n\n" + CLEAN.replace("\nOst", "\n\n  \nOst") + ",,,,\n",
        "Members,,,,\nExported,2024-03-01,,,\n,,,,\n" + CLEAN,
        "Who,,When,Habits,\n" + CLEAN.replace("\n", ",\n"),
        CLEAN.replace("true", "TRUE", 1).replace(",,", ",n/a,").replace("1234.5", "1.2345E3"),
        dated("31/01/2024", "1/2/2024", "25/12/2024"),
        dated("1/31/2024", "2/1/2024", "12/25/2024"),
        dated("31 Jan 2024", "1 Feb 2024", "25 Dec 2024"),
        dated("2024-01-31T01:00:00+01:00", "2024-02-01 00:00", "2024-12-25T00:00:00Z"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_frame(read, text):
    assert_frame_equal(read(text), EXPECTED)


def test_gzip_workbooks_and_parquet_give_the_clean_frame(read, tmp_path):
    assert_frame_equal(read(gzip.compress(CLEAN.encode()), "t.CSV.GZ"), EXPECTED)
    assert_frame_equal(read(EXPECTED.set_axis([7, 3, 5]).to_parquet(), "t [1].parquet"), EXPECTED)
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in (
        ["A title"],
        [],
        list(EXPECTED),
        *EXPECTED.astype(object).where(EXPECTED.notna(), None).values,
    ):
        sheet.append(list(row))
    book.save(tmp_path / "t.xlsx")
    with pytest.warns(WhyboxWarning, match="--sheet"):
        assert_frame_equal(read_table(tmp_path / "t.xlsx"), EXPECTED)
    assert_frame_equal(read_table(tmp_path / "t.xlsx", sheet="Data", decimal=","), EXPECTED)


@pytest.mark.parametrize(
    ("content", "words", "options"),
    [
        (EUROPEAN, r"Row 2, column 'amount' has '1.234,5'.*--decimal ,", {"decimal": ",", "thousands": "."}),
        (CLEAN.replace("1234.5", '"1,234.5"'), "--thousands ,", {"thousands": ","}),
        (CLEAN.encode("cp1252"), "--encoding cp1252", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "--encoding utf-16", {"encoding": "utf-16"}),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_reads_it(read, content, words, options):
    with pytest.raises(WhyboxError, match=words):
        read(content)
    assert_frame_equal(read(content, **options), EXPECTED)


def test_day_or_month_first_is_not_guessed(read):
    text = dated("01/02/2024", "03/04/2024", "05/05/2024")
    with pytest.raises(WhyboxError, match="--date-format %d/%m/%Y or --date-format %m/%d/%Y"):
        read(text)
    assert read(text, date_format="%d/%m/%Y")["joined"].dt.month.tolist() == [2, 4, 5]


def saved_as(suffix, text, tmp_path):
    """In a workbook, numbers are numbers."""
    if suffix == "csv":
        return text
    book = openpyxl.Workbook()
    for row in csv.reader(text.splitlines()):
        book.active.append([float(cell) if cell.replace(".", "").isdigit() else cell for cell in row])
    book.save(tmp_path / "book")
    return (tmp_path / "book").read_bytes()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize(
    "units", [",EUR,,,", "-,-,-,-,-", ",(kg),,[y/n],", "name,1000 EUR,date,yes/no,flag", "---,---\n,years,,,"]
)
def test_a_row_of_units_is_left_out(read, tmp_path, suffix, rows, units):
    header, *body = CLEAN.splitlines()
    with pytest.warns(WhyboxWarning, match="Row [23] .* units, and is left out"):
        frame = read(saved_as(suffix, "\n".join([header, units, *body[:rows]]), tmp_path), f"t.{suffix}")
    assert_frame_equal(frame, EXPECTED[:rows])


@pytest.mark.filterwarnings("error")
def test_a_first_row_with_gaps_is_data_or_else_asked_about(read):
    for first in ("Ann,-,3", "Bob,-,-", "Ann,NA,?", "Ann,,"):
        assert len(read(f"name,debt,age\n{first}\nBob,1,2\nCem,3,4\n")) == 3
    with pytest.raises(WhyboxError, match=r"Row 2 .* units.*--na"):
        read("name,debt\nAnn,-\nBob,1\n")
    assert read("name,debt\nAnn,-\nBob,1\n", na=("-",))["name"].tolist() == ["Ann", "Bob"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("first", ["45322", "2024-01-31"])
def test_dates_saved_as_serial_numbers_name_the_flag_that_reads_them(read, tmp_path, suffix, first):
    content, name = saved_as(suffix, dated(first, "45323", "45651"), tmp_path), f"t.{suffix}"
    for types in ({}, {"joined": "date"}):
        with pytest.raises(WhyboxError, match=r"column 'joined' has '4532.*--date-format serial"):
            read(content, name, types=types)
        assert_frame_equal(read(content, name, types=types, date_format="serial"), EXPECTED)


def test_serial_numbers_under_any_name_are_pointed_out_and_amounts_are_not(read, recwarn):
    amounts = "".join(f"{45_000 + 100 * at},{30_001 + 3000 * at}\n" for at in range(20))
    assert (read("pay,created\n" + amounts).dtypes.tolist(), len(recwarn)) == (["int64"] * 2, 0)
    days = "x\n" + "".join(f"{45_322.5 + at}\n" for at in range(20))
    with pytest.warns(WhyboxWarning, match="--date-format serial --types x=date"):
        read(days)
    assert read(days, date_format="serial", types={"x": "date"})["x"][0] == pd.Timestamp("2024-01-31 12:00")


def test_a_workbook_past_its_limit_is_refused(read, tmp_path, monkeypatch):
    monkeypatch.setattr("whybox.io.tables.workbook.MAX_UNPACKED_DOCUMENT", 1000)
    with pytest.raises(WhyboxError, match="unpacks"):
        read(saved_as("xlsx", CLEAN, tmp_path), "t.xlsx")


def test_yes_and_no_take_one_letter_case_and_a_totals_row_is_left_out(read):
    with pytest.warns(WhyboxWarning, match="totals"):
        frame = read("n,smokes\n1,Yes\n2,YES\n3,Yes\n4,no\nTotal,\n")
    assert frame.to_dict("list") == {"n": [1, 2, 3, 4], "smokes": ["Yes", "Yes", "Yes", "no"]}


def test_ids_stay_as_typed_and_names_are_not_sql(read):
    frame = read(
        'ID,"a""; DROP TABLE cells; --",big\n007,1,12345678901234567890\nNA,2,1\n', types={"id": "text"}
    )
    assert frame.to_dict("list") == {
        "ID": ["007", "NA"],
        'a"; DROP TABLE cells; --': [1, 2],
        "big": ["12345678901234567890", "1"],
    }


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        ("", "t.csv", "empty"),
        (",".join(f"c{at}" for at in range(10_001)), "t.csv", "limit is 10,000"),
        ("Notes\n\na,b\n1,2\n\n\n3,#REF!\n", "t.csv", "Row 7, column 'b'"),
        ("a,a\n1,2\n", "t.csv", "named 'a'"),
        ("a,b\n1,2\n3,4\n5\n", "t.csv", "Row 4"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "t.csv", "Row 4"),
        ('a,b\n1,2\n1,2\n3,"open\n5,6\n', "t.csv", "quote"),
        ('a,b\n1,2\n3,"open\n5,"x"\n', "t.csv", "line 3.*quote"),
        ("0.5,1.5\n2,3\n", "t.csv", "Add a header"),
        ("a\n" + "\n".join(map(str, range(30))) + "\nabout 3\n", "t.csv", "Row 32.*about 3"),
        (gzip.compress(CLEAN.encode())[:-20], "t.csv.gz", "whole"),
        (gzip.compress(b"\n" * 2**27, 1), "t.csv.gz", "unpacks"),
        ("a\n1.5\n(2.5)\n−3\n", "t.csv", "Row 3.*negative"),
        ("a\n1\n#DIV/0!\n1\n", "t.csv", "Row 3.*DIV"),
        (CLEAN, "t.xlsx", "workbook"),
        (CLEAN, "t.parquet", "Cannot read"),
    ],
    ids=range(16),
)
def test_a_broken_table_names_the_cause(read, content, name, words):
    with pytest.raises(WhyboxError, match=words):
        read(content, name)


@pytest.mark.parametrize("cells", ["1|2|about 3|2", "$|1.5|2.5", "$1.5|$2|$3", "１．５|２|３"])
def test_a_short_column_that_is_nearly_numbers_is_text_with_a_warning(read, cells):
    with pytest.warns(WhyboxWarning, match="read as text"):
        table = read("a,b\n" + "".join(f"{cell},1\n" for cell in cells.split("|")), "t.csv")
    assert table["a"].tolist() == cells.split("|")


@pytest.mark.filterwarnings("error")
def test_counts_with_an_open_top_are_categories(read):
    assert set(read("a,b\n" + "1,1\n2,1\n3+,1\n" * 5, "t.csv")["a"]) == {"1", "2", "3+"}


def test_chunks_share_the_types_of_the_whole_file(tmp_path, monkeypatch):
    monkeypatch.setattr("whybox.io.tables.parquet.CHUNK_ROWS", 500)
    (tmp_path / "t.csv").write_text("a,b,c\n" + "1,2,01/02/2024\n" * 5000 + "1.5,x,13/02/2024\n")
    with open_table(tmp_path / "t.csv") as table:
        chunks = list(table.chunks(dict.fromkeys("abc", ColumnType()), 2048))
    whole = read_table(tmp_path / "t.csv")
    assert len(chunks) == 3
    assert all(chunk.dtypes.equals(whole.dtypes) for chunk in chunks)
    assert_frame_equal(pd.concat(chunks), whole)


def test_a_large_row_group_is_not_held_whole(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((1_000_000, 4))).add_prefix("c")
    frame.to_parquet(tmp_path / "t.parquet", compression=None, row_group_size=len(frame))
    start = pyarrow.total_allocated_bytes()
    with open_table(tmp_path / "t.parquet") as table:
        chunks = table.chunks(dict.fromkeys(frame, ColumnType()), 20_480)
        sums, held = zip(
            *((each["c3"].sum(), pyarrow.total_allocated_bytes()) for each in chunks), strict=True
        )
    assert sum(sums) == pytest.approx(frame["c3"].sum())
    assert max(held) - start < frame.to_numpy().nbytes / 2


def test_text_that_looks_like_a_formula_is_written_as_text(tmp_path):
    frame = pd.DataFrame(
        {"=id": ["=1+1", "@x", "-a", "fine", None], "number": -1.5, "mixed": [1, "+b", -2, 0, 0]}
    )
    out = io.StringIO()
    write_csv([frame[:2], frame[2:]], out)
    assert list(zip(*csv.reader(io.StringIO(out.getvalue())), strict=True)) == [
        ("'=id", "'=1+1", "'@x", "'-a", "fine", ""),
        ("number", *["-1.5"] * 5),
        ("mixed", "1", "'+b", "-2", "0", "0"),
    ]
    write_parquet([frame[:2], frame[2:]], tmp_path / "t.parquet")
    assert pd.read_parquet(tmp_path / "t.parquet")["=id"].tolist()[:4] == ["=1+1", "@x", "-a", "fine"]


def test_frames_of_every_library_and_dtype_come_back_whole():
    frame = EXPECTED.assign(
        grade=pd.Categorical(["b", "a", None], ["b", "a"], ordered=True),
        count=pd.array([1, None, 3], dtype="Int32"),
        seen=EXPECTED["joined"].dt.tz_localize("Asia/Tokyo"),
    )
    assert_frame_equal(frame_from_state(frame_to_state(frame)), frame)
    for table in (polars.from_pandas(frame), pyarrow.table(frame.drop(columns="grade"))):
        again = like(to_pandas(table), table)
        assert again.equals(table)
        assert again.schema == table.schema


def test_na_among_codes_is_empty_with_a_warning_unless_told_otherwise(read):
    text = "land,n\nDE,1\nNA,2\n"
    with pytest.warns(WhyboxWarning, match="Row 3, column 'land' has 'NA'"):
        assert read(text)["land"].isna().tolist() == [False, True]
    assert read(text, na=())["land"].tolist() == ["DE", "NA"]


def test_na_is_a_concepts_value_only_among_codes():
    labels = pd.DataFrame(
        {"region": ["NA", "EU", "APAC"], "ill": ["NA", "YES", "NO"], "lit": ["on", "Off", "NA"]}
    )
    assert Vocabulary.of(labels).encode(labels).T.tolist() == [[2, 1, 0], [-1, 1, 0], [1, 0, -1]]


@pytest.mark.parametrize(
    ("cell", "words"), [("#DIV/0!", "#DIV/0!"), ("#NAME?", "#NAME"), ("=1/3", "calculate")]
)
def test_a_workbooks_error_is_named_with_its_cell(tmp_path, cell, words):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Data")
    for place, value in {
        "AA3": "town",
        "AB3": "rate",
        "AA4": "Ost",
        "AB4": 0.1,
        "AA5": 1.5,
        "AB5": cell,
    }.items():
        sheet[place] = value
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(WhyboxError, match=f"Row 5, column 'rate'.*{words}"):
        read_table(tmp_path / "t.xlsx", sheet="Data")
    sheet["AB5"] = "#N/A"
    book.save(tmp_path / "t.xlsx")
    frame = read_table(tmp_path / "t.xlsx", sheet="Data", types={"town": "text"})
    assert frame.fillna(0).to_dict("list") == {"town": ["Ost", "1.5"], "rate": [0.1, 0]}


def test_long_integers_with_gaps_and_a_shared_offset_are_kept(read):
    frame = read("case,seen\n900719925474099301,2024-01-01 05:00+09:00\n,2024-01-01T06:00:00+0900\n")
    assert (frame["case"][0], frame["seen"].dt.hour.tolist()) == (900719925474099301, [5, 6])


def test_among_many_words_na_and_short_codes_are_not_guessed(tmp_path):
    (tmp_path / "t.csv").write_text("land,zip\nDE,02139\nNA,7030\n")
    with open_table(tmp_path / "t.csv") as table:
        with pytest.raises(WhyboxError, match=r"Row 3.*--na"):
            next(table.chunks({"land": ColumnType("text", values=("DE",), gaps=True)}, 9))
        with pytest.raises(WhyboxError, match=r"Row 3.*leading zeros"):
            next(table.chunks({"zip": ColumnType("text", values=("02139", "10001"))}, 9))


def test_a_label_with_a_stray_full_stop_is_pointed_out():
    with pytest.warns(WhyboxWarning, match="'full.' and 'full'"):
        Vocabulary.of(pd.DataFrame({"job": ["full", "part", "full."]}))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_texts_of_many_lines_come_back_whole_across_blocks(tmp_path, monkeypatch, end):
    monkeypatch.setattr("whybox.io.tables.text.BLOCK", 300)
    rng, pieces = np.random.default_rng(0), ["a", "ü", " ", ",", '"', "\n", "\r\n", ' "b" ,', "Total"]
    texts = ["".join(rng.choice(pieces, 8)) for _ in range(600)]
    lines = [f"{at}," + '"' + text.replace('"', '""') + '"' for at, text in enumerate(texts)]
    content = end.join(["n,text", *lines[:400], "", " ", *lines[400:], "x,y"])
    (tmp_path / "t.csv").write_bytes(content.encode())
    with open_table(tmp_path / "t.csv") as table:
        chunks = table.chunks({"text": ColumnType("prose")}, 1000)
        assert next(chunks)["text"].tolist() == [*texts, "y"]
        with pytest.raises(WhyboxError, match="Row 604, column 'n' has 'x'"):
            next(table.chunks({"n": ColumnType("number")}, 1000))


def test_one_column_beside_pandas_index_keeps_its_name(tmp_path):
    pd.Series(["Cold soup", "Kind staff"], name="review").to_csv(tmp_path / "reviews.csv")
    assert read_table(tmp_path / "reviews.csv")["review"].tolist() == ["Cold soup", "Kind staff"]
