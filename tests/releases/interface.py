"""The public interface as JSON values. interface-1.json is this module's output at commit 4ff5f7c."""

import dataclasses
import inspect
import json
from importlib import import_module
from pathlib import Path

from releases.answers import CASES, FOLDER, load
from typer.main import get_command

from whybox.cli import app

SNAPSHOT = Path(__file__).with_name("interface-1.json")
WHOLE_MODULES = ("whybox", "whybox.results", "whybox.samples", "whybox.structure")
SINGLE_NAMES = (
    "whybox.__version__",
    "whybox.samples",
    "whybox.blackbox.BlackBox",
    "whybox.blackbox.open_model",
    "whybox.discovery.ConceptDiscovery",
    "whybox.discovery.Recipe",
    "whybox.reporting.Report",
    "whybox.workflows.streaming.stream",
)
PROTOCOLS = ("__call__", "__getitem__", "__iter__", "__len__", "_repr_html_")


def public_names():
    listed = [f"{module}.{name}" for module in WHOLE_MODULES for name in import_module(module).__all__]
    return sorted([*listed, *SINGLE_NAMES])


def resolve(name):
    module, _, member = name.rpartition(".")
    return getattr(import_module(module), member)


def plain(value):
    """A default or a constant as JSON; of any other object, only that there is one."""
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value if value is None or isinstance(value, str | int | float) else "(an object)"


def parameters(function):
    return [
        {"name": each.name, "kind": each.kind.name}
        | ({} if each.default is each.empty else {"default": plain(each.default)})
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]


def describe(value):
    if inspect.isclass(value):
        return _class(value)
    if callable(value):
        return {"parameters": parameters(value)}
    if isinstance(value, dict | list | tuple):
        return {"holds": plain(list(value))}
    return {"value": plain(value)}


def _class(cls):
    found = {"bases": [each.__name__ for each in cls.__mro__[1:] if not _ours(each)], "members": {}}
    if not issubclass(cls, Exception):
        found["parameters"] = parameters(cls)
    for name in dir(cls):
        owner = next((each for each in cls.__mro__ if name in vars(each)), object)
        if _ours(owner) and (not name.startswith("_") or name in PROTOCOLS):
            member = getattr(cls, name)
            found["members"][name] = (
                {"parameters": parameters(member)} if inspect.isroutine(member) and callable(member) else {}
            )
    if dataclasses.is_dataclass(cls):
        found["fields"] = [each.name for each in dataclasses.fields(cls)]
    return found


def _ours(cls):
    return cls.__module__.startswith("whybox")


def instances():
    scm, finder = (load(FOLDER / f"{name}.whybox", CASES[name], True) for name in ("frame", "grey"))
    return {"ConceptSCM": scm, "ConceptDiscovery": finder, "BlackBox": scm.blackbox_}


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
        "default": plain(parameter.default),
        "repeats": bool(parameter.multiple or parameter.nargs == -1),
        "switch": is_option and bool(parameter.is_flag),
    }


if __name__ == "__main__":
    snapshot = {
        "names": {name: describe(resolve(name)) for name in public_names()},
        "attributes": {
            kind: sorted(name for name in vars(each) if not name.startswith("_"))
            for kind, each in instances().items()
        },
        "commands": commands(),
    }
    snapshot["names"]["whybox.__version__"] = {}
    parts = (
        f'"{part}": {{\n'
        + ",\n".join(f"{json.dumps(key)}: {json.dumps(each)}" for key, each in entries.items())
        for part, entries in snapshot.items()
    )
    with SNAPSHOT.open("x") as file:
        file.write("{\n" + "\n},\n".join(parts) + "\n}\n}\n")
