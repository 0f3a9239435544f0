"""What a run of today's format holds. A later release may add to it, and may take nothing away."""

import json
import zipfile

import pytest
from releases.answers import CASES, FOLDER

import whybox as wb
from whybox.discovery import Recipe
from whybox.storage import read_run, write_run
from whybox.tags import PARTS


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
