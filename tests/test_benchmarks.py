import pytest

from benchmarks import tables
from benchmarks.binary_concepts.setting import table_1


def test_the_classifier_has_the_parameters_of_table_1_less_its_repeated_layers():
    assert sum(each.numel() for each in table_1(4).parameters()) == 330_920 - 16_640 - 1_028


@pytest.mark.parametrize("page", tables.PAGES)
def test_the_manuals_tables_are_the_stored_results(page):
    assert tables.with_tables(page) == (tables.DOCS / page).read_text(encoding="utf-8")
