"""A run of today's format is what docs/run-format.schema.json states."""

import json
import zipfile
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from releases import schema
from releases.answers import CASES, FOLDER

import whybox as wb
from whybox.discovery import Recipe
from whybox.storage import read_run, write_run
from whybox.tags import PARTS

STORED = sorted(Path(__file__).parents[1].rglob("*.whybox"))
VALIDATOR = Draft202012Validator(json.loads(schema.PATH.read_text(encoding="utf-8")))


def saved_again(path, folder):
    wb.save(wb.load(path), folder / "run.whybox")
    return json.loads(zipfile.ZipFile(folder / "run.whybox").read("run.json"))


def test_the_stored_classes_are_those_of_the_schema():
    """If this fails, a stored field has changed. Add its migration, and write the schema anew."""
    assert schema.text() == schema.PATH.read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")
@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_earlier_run_is_saved_again_as_the_schema_states(path, tmp_path):
    assert [each.json_path for each in VALIDATOR.iter_errors(saved_again(path, tmp_path))] == []


@pytest.mark.parametrize("change", [{"names": 3}, {"unheard_of": 1}])
def test_the_schema_refuses_a_wrong_field(change, tmp_path):
    run = saved_again(FOLDER / "named.whybox", tmp_path)
    run["state"]["fit"]["vocabulary"] |= change
    assert not VALIDATOR.is_valid(run)


@pytest.mark.parametrize("name", ["frame", "colour"])
def test_a_migrated_run_names_no_class_and_has_no_flows(name, tmp_path):
    explainer = wb.load(FOLDER / f"{name}.whybox")
    wb.save(explainer, tmp_path / "run.whybox")
    text = zipfile.ZipFile(tmp_path / "run.whybox").read("run.json").decode()
    assert json.loads(text)["format"] == 3 and explainer.flows_.isna().all()
    assert not [each for each in (*PARTS.values(), type(explainer)) if f'"{each.__name__}"' in text]


def test_a_custom_recipe_comes_back_as_itself(tmp_path):
    finder = wb.load(FOLDER / "custom.whybox", CASES["custom"].model)
    assert isinstance(finder.recipe, Recipe) and finder.recipe != Recipe()
    wb.save(finder, tmp_path / "run.whybox")
    assert wb.load(tmp_path / "run.whybox").recipe == finder.recipe


@pytest.mark.parametrize("change", [{"part": "from-the-future"}, {"from_the_future": 1}])
def test_a_part_that_a_later_release_added_asks_for_an_upgrade(change, tmp_path):
    run = read_run(FOLDER / "named.whybox")
    run.state["fit"]["output"] |= change
    write_run(tmp_path / "run.whybox", run)
    with pytest.raises(wb.WhyboxError, match="Upgrade"):
        wb.load(tmp_path / "run.whybox")
