"""Pretrained models are read from safetensors alone, and a failure says what to fetch or install."""

import sys

import pytest
import torch
from transformers import BertConfig, BertModel

import whybox as wb
from whybox.io.parts import packed, unpacked
from whybox.lazy import device_from
from whybox.pretrained import Pretrained


@pytest.fixture
def folder(tmp_path):
    sizes = {"hidden_size": 4, "num_attention_heads": 1, "num_hidden_layers": 1, "intermediate_size": 4}
    BertModel(BertConfig(vocab_size=8, **sizes)).save_pretrained(tmp_path / "first")
    return tmp_path / "first"


def test_a_folder_may_move_between_the_fit_and_the_load(folder, capsys):
    state, moved = packed(Pretrained.find(folder)), folder.rename(folder.with_name("second"))
    with pytest.raises(wb.WhyboxError, match="pass that folder as encoder="):
        unpacked(state, {}).model()
    capsys.readouterr()
    assert unpacked(state, {"encoder": moved}).model().config.hidden_size == 4
    assert capsys.readouterr() == ("", "")


def test_pickled_weights_are_refused(folder):
    torch.save({}, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(wb.WhyboxError, match="safetensors"):
        Pretrained.find(folder).model()


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(wb.WhyboxError, match=r"\[encoders\]"):
        Pretrained.find("facebook/dinov2-small")


def test_only_large_networks_go_to_the_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert (device_from("auto"), device_from("auto", large=True)) == ("cpu", "cuda")
    assert device_from("cpu", large=True) == "cpu"
