import pytest

from benchmarks import tables
from benchmarks.binary_concepts.setting import table_1
from benchmarks.ledger import Ledger, commit


def test_the_classifier_has_the_parameters_of_table_1_less_its_repeated_layers():
    assert sum(each.numel() for each in table_1(4).parameters()) == 330_920 - 16_640 - 1_028


@pytest.mark.parametrize("page", tables.PAGES, ids=lambda page: page.name)
def test_the_manuals_tables_are_the_stored_results(page):
    text = page.read_text(encoding="utf-8")
    assert tables.with_tables(page) == text
    assert len(tables.TABLE.findall(text)) + 2 * len(tables.FIGURE.findall(text)) == text.count("<!--")


def test_a_result_is_kept_until_its_code_changes(tmp_path):
    script = tmp_path / "speed.py"
    script.write_text("first")
    assert Ledger(script).run(["a"], lambda: {"figure": 1})["figure"] == 1
    assert Ledger(script).run(["a"], lambda: {"figure": 2})["figure"] == 1
    script.write_text("second")
    assert Ledger(script).run(["a"], lambda: {"figure": 3})["figure"] == 3
    assert Ledger(script).runs["measured"]["commit"] == commit()
