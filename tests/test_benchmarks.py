import pytest

from benchmarks import tables
from benchmarks.binary_concepts.setting import table_1


def test_the_classifier_has_the_parameters_of_table_1_less_its_repeated_layers():
    assert sum(each.numel() for each in table_1(4).parameters()) == 330_920 - 16_640 - 1_028


@pytest.mark.parametrize("page", tables.PAGES, ids=lambda page: page.name)
def test_the_manuals_tables_are_the_stored_results(page):
    text = page.read_text(encoding="utf-8")
    assert tables.with_tables(page) == text and len(tables.TABLE.findall(text)) == text.count("<!--")
