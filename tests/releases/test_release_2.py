"""A run that the second release stored answers as it did then, and a program written against it works."""

import gzip
import json
import warnings

import pytest
from releases import interface
from releases.answers import load
from releases.release_2 import CASES, FOLDER, all_answers, json_keys
from releases.test_format_1 import differences
from releases.test_interface import broken_commands, broken_uses

import whybox as wb

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")


def stored(name):
    return json.loads(gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes()))


SECOND = stored("interface")


def opened(name, with_model, folder=FOLDER):
    with warnings.catch_warnings(action="error", category=wb.WhyboxWarning):
        return load(folder / f"{name}.whybox", CASES[name], with_model)


@pytest.mark.parametrize("with_model", [True, False], ids=["model", "saved again, alone"])
@pytest.mark.parametrize("name", CASES)
def test_a_run_gives_the_answers_that_it_gave(name, with_model, tmp_path):
    if not with_model:
        wb.save(opened(name, False), tmp_path / f"{name}.whybox")
    found = all_answers(name, opened(name, with_model, FOLDER if with_model else tmp_path), with_model)
    asked = "with the model" if with_model else "without the model"
    expected = {key: each for key, each in stored(name).items() if key.startswith(asked)}
    wrong = [
        key + place
        for key, then in expected.items()
        for place in differences(then, found.get(key, "missing"), CASES[name].tolerance)
    ]
    assert len(expected) > 20 and wrong == []


@pytest.mark.parametrize("name", ["rules", "mined", "images"])
def test_json_keeps_its_keys(name):
    assert set(stored(name)["keys"]) - set(json_keys(name, opened(name, True))) == set()


def test_every_name_can_be_used_as_before():
    now = {name: interface.describe(interface.resolve(name)) for name in SECOND["names"]}
    assert [(name, each) for name in now for each in broken_uses(SECOND["names"][name], now[name])] == []


def test_every_command_takes_what_it_took():
    then, now = SECOND["commands"], interface.commands()
    assert [(name, each) for name in then for each in broken_commands(then[name], now[name])] == []


@pytest.mark.parametrize("name", CASES)
def test_an_explainer_keeps_its_attributes(name):
    explainer = opened(name, True)
    assert [each for each in SECOND["attributes"][name] if not hasattr(explainer, each)] == []
