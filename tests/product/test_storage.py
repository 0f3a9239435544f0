import errno
import json
import os
import warnings
import zipfile

import numpy as np
import pytest
from product import toys

import whybox as wb
from whybox import storage


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        manifest, arrays = json.loads(archive.read("run.json")), archive.read("arrays.safetensors")
    change(manifest)
    with zipfile.ZipFile(path.with_suffix(".changed"), "w") as archive:
        archive.writestr("run.json", json.dumps(manifest))
        archive.writestr("arrays.safetensors", arrays)
    return path.with_suffix(".changed")


def test_a_loaded_run_gives_the_same_answers_and_the_same_file(either, tmp_path):
    explainer, X, model = either
    wb.save(explainer, tmp_path / "run.whybox")
    with warnings.catch_warnings(action="error"):
        loaded = wb.load(tmp_path / "run.whybox", model)
    assert loaded.explain(X).to_json() == explainer.explain(X).to_json()
    wb.save(wb.load(tmp_path / "run.whybox"), tmp_path / "again.whybox")
    assert (tmp_path / "again.whybox").read_bytes() == (tmp_path / "run.whybox").read_bytes()


def test_without_its_model_a_run_answers_from_the_surrogate_and_says_so(either, tmp_path):
    explainer, X, _ = either
    wb.save(explainer, tmp_path / "run.whybox")
    assert wb.load(tmp_path / "run.whybox").explain(X[:3]).measured_on == "surrogate"


def test_another_model_is_noticed(scm, tmp_path):
    wb.save(scm, tmp_path / "run.whybox")
    with pytest.warns(wb.WhyboxWarning, match="answers differently"):
        wb.load(tmp_path / "run.whybox", toys.other_risk)


def test_values_that_json_lacks_survive(tmp_path):
    state = {
        "$array": [np.inf, None, {1: "one"}],
        "strided": np.arange(6.0).reshape(2, 3).T,
        "flag": np.True_,
    }
    storage.write_run(tmp_path / "run", storage.Run("scm", state))
    np.testing.assert_equal(storage.read_run(tmp_path / "run").state, state)


def test_a_newer_format_asks_for_an_upgrade(scm, tmp_path):
    wb.save(scm, tmp_path / "run.whybox")
    with pytest.raises(wb.WhyboxError, match=r"format 4.*Upgrade"):
        wb.load(rewritten(tmp_path / "run.whybox", lambda manifest: manifest.update(format=4)))


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_leaves_the_earlier_run_whole(scm, tmp_path, monkeypatch, fault):
    wb.save(scm, tmp_path / "run.whybox")
    earlier = (tmp_path / "run.whybox").read_bytes()

    def fail(_):
        raise fault

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((wb.WhyboxError, KeyboardInterrupt)):
        wb.save(scm.rename({"job": "work"}), tmp_path / "run.whybox")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [earlier]


def test_what_is_not_a_fitted_explainer_is_not_saved(tmp_path):
    for wrong in (wb.ConceptSCM(), toys.risk):
        with pytest.raises(wb.WhyboxError):
            wb.save(wrong, tmp_path / "run.whybox")
    assert not list(tmp_path.iterdir())


def test_damaged_bytes_give_a_clear_error_or_the_same_run(scm, tmp_path):
    path, rng = tmp_path / "run.whybox", np.random.default_rng(0)
    wb.save(scm, path)
    whole, refused = path.read_bytes(), 0
    for trial in range(150):
        damaged = bytearray(whole[: rng.integers(1, len(whole))] if trial % 5 == 0 else whole)
        damaged[-rng.integers(1, min(200, len(damaged))) if trial % 2 else rng.integers(len(damaged))] ^= 0x55
        path.write_bytes(damaged)
        try:
            wb.save(wb.load(path), tmp_path / "again")
        except wb.WhyboxError:
            refused += 1
        else:
            assert (tmp_path / "again").read_bytes() == whole
    assert refused > 75


def test_an_edited_manifest_gives_a_clear_error_or_loads(either, tmp_path):
    path, rng = tmp_path / "run.whybox", np.random.default_rng(0)
    junk = [None, -1, "os.system", [], {}, 1e308, {"$array": "none"}, {"$pairs": 3}, {"$float": []}]

    def damage(node):
        key = list(node)[rng.integers(len(node))] if isinstance(node, dict) else rng.integers(len(node))
        if isinstance(node[key], dict | list) and node[key] and rng.random() < 0.8:
            return damage(node[key])
        node[key] = junk[rng.integers(len(junk))]
        return None

    wb.save(either[0], path)
    refused = 0
    for _ in range(60):
        try:
            wb.load(rewritten(path, damage))
        except wb.WhyboxError:
            refused += 1
    assert refused > 10
