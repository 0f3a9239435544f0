import numpy as np
import pytest
import torch
from discovery.bars import PLACES, part_of, rule

import whybox as wb


def named(bars):
    images, truth, finder = bars
    return {part: name for name, part in part_of(finder, images, truth)[0].items()}


def test_what_if_is_the_models_own_answer_on_the_edit(bars):
    images, truth, finder = bars
    names = named(bars)
    result = finder.what_if(images, {names["A"]: "yes", names["B"]: 1})
    assert (result.inputs.shape, result.inputs.dtype) == (images.shape, images.dtype)
    np.testing.assert_array_equal(result.after, rule(result.inputs))
    assert result.after[:, 1].mean() > 0.95
    assert result.achieved.mean() > 0.95
    untouched = (truth["A"] & truth["B"]).to_numpy(dtype=bool)
    np.testing.assert_array_equal(result.inputs[untouched], images[untouched])
    np.testing.assert_array_equal(result.inputs[:, 8:, :4], images[:, 8:, :4])


def test_edits_come_back_in_the_form_of_the_inputs(bars):
    images, _, finder = bars
    tensor = torch.tensor(images[:20, None] / 255, dtype=torch.float32)
    as_tensor, as_array = (finder.what_if(each, {"c0": 0}) for each in (tensor, images[:20]))
    assert as_tensor.inputs.shape == tensor.shape
    np.testing.assert_allclose(as_tensor.inputs[:, 0] * 255, as_array.inputs, atol=0.51)
    np.testing.assert_array_equal(as_tensor.after, as_array.after)


def test_effects_match_the_rule(bars):
    images, truth, finder = bars
    a, b, c = (truth[name] for name in "ABC")
    expected = {"A": (b * (1 - c)).mean(), "B": (a * (1 - c)).mean(), "C": (1 - a * b).mean()}
    effects = finder.effects(images).query("`class` == 1").set_index("concept")
    for part, name in named(bars).items():
        assert effects.loc[name, "effect"] == pytest.approx(expected[part], abs=0.03)
        assert effects.loc[name, "lower"] < effects.loc[name, "effect"] < effects.loc[name, "upper"]


def test_transitions_and_variants(bars):
    images, _, finder = bars
    column = finder.concept_names_.index(named(bars)["C"])
    shares = finder.transitions(images).shares
    np.testing.assert_allclose(shares.sum(3), 1)
    assert shares[column, 1, 0, 1] > 0.95
    variants = finder.variants(images)
    assert variants.names[:3] == finder.concept_names_
    assert variants.images[column][(..., *PLACES["C"])].mean() > 0.5


def test_the_editor_ignores_columns_that_it_does_not_know(bars):
    images, _, finder = bars
    current = finder.transform(images).assign(other=0)
    edited = finder.edit(images, current, current.assign(c1=1, other=1))
    np.testing.assert_array_equal(edited, finder.what_if(images, {"c1": 1}).inputs)


def test_without_the_model_a_run_answers_from_its_surrogate_and_says_so(bars, tmp_path):
    images, _, finder = bars
    wb.save(finder, tmp_path / "run.whybox")
    alone = wb.load(tmp_path / "run.whybox")
    assert "not on the black box" in str(alone.explain(images[:1])[0])
    assert alone.what_if(images, {"c0": 1}).measured_on == "surrogate"
    assert "no-model" in [finding.code for finding in wb.audit(alone, images).findings]
    wb.save(alone.rename({"c0": "a bar"}), tmp_path / "run.whybox")
    again = wb.load(tmp_path / "run.whybox", rule).explain(images)
    np.testing.assert_array_equal(again.after, finder.explain(images).after)
    assert any("a bar (otherwise" in str(each) for each in again)
