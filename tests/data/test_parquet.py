from datetime import date
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

from whybox import WhyboxError
from whybox.io.column_types import ColumnType, TableOptions
from whybox.io.tables import open_table, read_table, whole
from whybox.io.tables.parquet import Table
from whybox.io.writing import write_parquet


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, row_group_size=3)


def test_what_pandas_wrote_comes_back(tmp_path):
    frame = pd.DataFrame(
        {
            "seen": pd.date_range("2024-01-01", periods=3, freq="7h", tz="Asia/Tokyo", unit="ns"),
            "waited": pd.to_timedelta([1, 2, None], "h").as_unit("ns"),
            "grade": pd.Categorical(["b", "a", None], ["c", "b", "a"], ordered=True),
            "case": pd.array([2**60 + 1, None, 3], "Int64"),
            "flag": pd.array([True, None, False], "boolean"),
            "month": pd.period_range("2024-01", periods=3, freq="M"),
            "land": ["NA", "", " x"],
        }
    )
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=2)
    assert_frame_equal(read_table(tmp_path / "t.parquet"), frame)


def test_other_writers_ids_decimals_and_days_are_exact(tmp_path):
    days = [date(2024, 1, 31), None]
    write(
        tmp_path / "t.pq", case=[2**60 + 1, None], count=[1, None], sum=[Decimal("1234.57"), None], day=days
    )
    assert read_table(tmp_path / "t.pq").astype(object).iloc[0].tolist() == [
        2**60 + 1,
        1.0,
        1234.57,
        pd.Timestamp(days[0]),
    ]
    with open_table(tmp_path / "t.pq") as table:
        assert whole(table, {"day": ColumnType.of(pd.Series(days).dtype)})["day"].tolist() == days


def test_a_folder_keeps_its_order_and_its_own_keys(tmp_path):
    root = tmp_path / "x=9" / "year=1" / "table"
    write(root / "month=10/zip=007/part-0.parquet", x=[4.5])
    write(root / "month=2/zip=a%2Fb/part-10.parquet", x=[3], late=["new"])
    write(root / "month=2/zip=a%2Fb/part-2.parquet", x=[2])
    write(root / "month=2/zip=__HIVE_DEFAULT_PARTITION__/x=7/part-2.parquet", x=[1])
    for hidden in ("_temporary/0.parquet", "month=2/.old/0.parquet", "._0.parquet"):
        write(root / hidden, x=[0])
    (root / "month=2" / "loop").symlink_to(root)
    expected = {
        "x": [1, 2, 3, 4.5],
        "late": ["", "", "new", ""],
        "month": [2, 2, 2, 10],
        "zip": ["", "a/b", "a/b", "007"],
    }
    assert read_table(root).fillna("").to_dict("list") == expected
    assert list(read_table(root / "month=10/zip=007/part-0.parquet")) == ["x"]
    (root / "_delta_log").mkdir()
    with pytest.raises(WhyboxError, match="Delta"):
        read_table(root)


@pytest.mark.parametrize("rows", [1, 2, 4, 7, 30])
def test_partitions_hold_each_row_once_with_its_keys(tmp_path, rows):
    write(tmp_path / "k=1/0.parquet", x=range(11))
    write(tmp_path / "k=2/0.parquet", x=range(11, 16))
    parts = Table.open(tmp_path, TableOptions()).split(rows)
    joined = pd.concat(chunk for part in parts for chunk in part.chunks(dict.fromkeys("xk", ColumnType()), 3))
    assert_frame_equal(joined, pd.DataFrame({"x": range(16), "k": [1] * 11 + [2] * 5}))


def test_a_later_chunk_may_widen_the_outputs_types(tmp_path):
    chunks = [{"a": [1], "b": [None], "c": [1]}, {"a": [1.5], "b": ["x"], "c": ["y"]}]
    write_parquet(map(pd.DataFrame, chunks), tmp_path / "t.parquet")
    assert pq.read_table(tmp_path / "t.parquet").to_pydict() == {
        "a": [1, 1.5],
        "b": [None, "x"],
        "c": ["1", "y"],
    }
