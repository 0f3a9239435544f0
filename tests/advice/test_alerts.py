import numpy as np
import pandas as pd
import pytest
from advice.planted import NAMES, X, fit, risk, square
from scipy.special import expit, logit

import whybox as wb
from benchmarks.replay.reader import Reader

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")


def test_an_alert_s_view_has_its_drivers_and_their_unusual_columns():
    table = square(200).assign(kind=np.where(np.arange(200) % 25, "shop", "<cash>"), idle=np.arange(200) % 7)

    def model(rows):
        return expit(rows.a / 20 + rows.b / 100 + 2 * (rows.kind == "<cash>") - 6)

    concepts = {"speed": wb.Concept(change=["a", "b"]), "cash": "kind != 'shop'", "other": "idle > 3"}
    row = pd.DataFrame({"a": [97], "b": [50], "c": [0], "kind": ["<cash>"], "idle": [6]})
    view = fit(model, concepts, table, constraints=None).explain(row)[0].drivers
    found = view.to_frame().set_index("column")
    assert found.concept.to_dict() == {"a": "speed", "b": "speed", "kind": "cash"}
    assert found.unusual.tolist() == [True, False, True] and found.usual["kind"] == "“shop”"
    assert found.rarity[["a", "kind"]].tolist() == pytest.approx([(table.a >= 97).mean(), 0.04])
    assert found.effect["kind"] == pytest.approx(model(row)[0] - expit(logit(model(row)[0]) - 2 * 0.96))
    assert "“<cash>”, while for 96% of rows it is “shop”" in str(view) and "<cash>" not in view._repr_html_()
    assert wb.plot(view).axes[0].get_yticklabels()[0].get_text().startswith("speed: unusually, a is 97")


def test_the_report_gives_each_adverse_case_reasons_and_advice_that_replay(lender):
    report = wb.report(lender, X[:100])
    cases = report.summary["cases"]
    assert all(bool(e.get("reasons") and e.get("advice")) == (e["decision"] == "declined") for e in cases)
    assert sum(bool(each["drivers"]) for each in cases) > len(cases) / 2
    reader = Reader(lambda rows: np.column_stack([1 - risk(rows), risk(rows)]), NAMES, X)
    advice = [holds for text, holds in reader.page(report.to_html()) if "the answer is approved" in text]
    assert len(advice) > 10 and all(advice)
    assert "only just" not in wb.report(lender, X[:100], rows=False).to_html()
