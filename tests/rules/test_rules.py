import pickle

import numpy as np
import pandas as pd
import pytest
from rules.lending import applicants

import whybox as wb
from whybox.domains.table import Tables
from whybox.domains.table.declaring import Table
from whybox.io.parts import packed, unpacked

X = applicants()
CONCEPTS = {
    "large share": wb.Concept("share > 0.9", ["amount"]),
    "educated": wb.Concept("school == 'college'"),
    "recent": wb.Concept("opened > '2023-01-01'"),
    "standing": wb.Concept(change=["income", "job"]),
}


def test_rules_edit_a_tables_rows_alike_after_they_are_stored():
    box = wb.BlackBox(lambda rows: (rows.income * (rows.job == "own")).to_numpy(), output_kind="quantity")
    rules = Table.of(X, box).concepts(CONCEPTS, CONCEPTS)
    rows = Tables.of(X).open(X.assign(note="kept")).take(np.arange(40))
    wanted = 1 - rules.read(rows)
    edited = rules.edit(rows, 1 - wanted, wanted)
    assert (rules.read(edited) == wanted).all()
    assert (edited.for_user().note == "kept").all()
    np.testing.assert_array_equal(edited.values, Tables.of(X).open(edited.for_model()).values)
    assert rules.keep([1]).locate(rows, wanted, 0) == ["school", "school years"]
    for copy in (unpacked(packed(rules), {}), pickle.loads(pickle.dumps(rules))):
        pd.testing.assert_frame_equal(copy.edit(rows, 1 - wanted, wanted).for_user(), edited.for_user())


def test_a_misspelt_category_is_refused():
    with pytest.raises(wb.WhyboxError, match=r"concept 'safe'.*Did you mean 'fixed'"):
        Table.of(X, None).concepts({"safe": wb.Concept("job == 'Fixed'")}, ["safe"])


def test_a_run_holds_a_column_of_intervals():
    bands = pd.cut(X.age, [0, 40, 99]).to_frame()
    pd.testing.assert_frame_equal(unpacked(packed(bands), {}), bands)
