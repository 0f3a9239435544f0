"""What the manual shows of the interface, as JSON values. documented.json is this at the last release."""

import inspect
import json
import pkgutil
from pathlib import Path

from typer.main import get_command

from whybox.cli import app

SNAPSHOT = Path(__file__).with_name("documented.json")
BOTH = "fit transform locate explain what_if effects gaps rename"
CALLED = {
    "whybox": "ConceptDiscovery ConceptSCM BlackBox Concept Constraints audit report compare compare_cases "
    "plot save load learn_graph match_concepts propose evaluate",
    "whybox.ConceptDiscovery": f"{BOTH} flips transitions variants decisive mistakes suggest_names",
    "whybox.ConceptSCM": f"{BOTH} reasons recourse predict_proba attributions",
    "whybox.samples": "WatermarkReader load_health planted planted_lending planted_photos planted_reviews",
    "whybox.samples.digits": "ImageClassifier",
    "whybox.samples.reviews": "planted_reviews",
    "whybox.blackbox": "open_model",
    "whybox.discovery": "Recipe",
    "whybox.structure": "read_graph write_graph",
    "whybox.workflows.streaming": "stream",
    "whybox.cli": "main",
}


def parameters(function):
    return [
        {"name": each.name, "kind": each.kind.name}
        | ({} if each.default is each.empty else {"default": _plain(each.default)})
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]


def calls():
    names = (f"{owner}.{name}" for owner, members in CALLED.items() for name in members.split())
    return {name: parameters(pkgutil.resolve_name(name)) for name in names}


def commands():
    group = get_command(app)
    return {
        name: [_flag(each) for each in command.params]
        for name, command in {"whybox": group, **group.commands}.items()
    }


def _flag(parameter):
    is_option = parameter.param_type_name == "option"
    return {
        "names": [*parameter.opts, *parameter.secondary_opts] if is_option else [],
        "required": parameter.required,
        "default": _plain(parameter.default),
        "repeats": bool(parameter.multiple or parameter.nargs == -1),
        "switch": is_option and bool(parameter.is_flag),
    }


def _plain(value):
    """A default as JSON; of any other object, only that there is one."""
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return value if value is None or isinstance(value, str | int | float) else "(an object)"


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in (calls() | commands()).items())
    SNAPSHOT.write_text("{\n" + ",\n".join(lines) + "\n}\n")
