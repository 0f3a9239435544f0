"""Turn the state of a run of format 1 into format 2. It speaks of tags and fields alone, never of classes."""

from typing import Any

import numpy as np

from whybox.tags import State

TAGS = {
    "Additive": "additive", "ConceptColumn": "concept-column", "Donors": "donors", "Feature": "feature",
    "Fitted": "scm-fit", "Layout": "diconstruct-layout", "Link": "classes", "Mechanism": "mechanism",
    "PatchEncoder": "patch-encoder", "Published": "diconstruct", "Reader": "reader", "Redraw": "redraw",
    "Shifts": "shifts", "Support": "support", "Surrogate": "equations", "Table": "features",
    "TableEdits": "table-edits", "Teacher": "teacher", "Vocabulary": "vocabulary",
}  # fmt: skip


def migrated(explainer: str, state: State) -> tuple[str, State]:
    """The explainer's tag, and its state."""
    kind, migrate = {"ConceptSCM": ("scm", _scm), "ConceptDiscovery": ("discovery", _discovery)}[explainer]
    settings = dict(state["settings"])
    fit = migrate(state, settings)
    fit["flows"] = np.full(len(fit["vocabulary"]["names"]), np.nan)
    return kind, {"settings": _tagged(settings), "fit": _tagged(fit), "blackbox": state["blackbox"]}


def _tagged(value: Any) -> Any:
    if isinstance(value, list):
        return [_tagged(each) for each in value]
    if isinstance(value, tuple):
        return {"part": "tuple", "items": list(value)}
    if not isinstance(value, dict) or value.get("part") in ("frame", "graph"):
        return value
    if "part" not in value:
        return {"part": "mapping", "items": [[key, _tagged(each)] for key, each in value.items()]}
    return {name: _tagged(each) for name, each in value.items()} | {
        "part": TAGS.get(value["part"], value["part"])
    }


def _images(form: State) -> State:
    tuples = {name: tuple(form[name]) for name in ("shape", "low", "high")}
    return {"part": "aligned-images", "format": {"part": "image-format", **form, **tuples}}


def _scm(state: State, _: State) -> State:
    fit = dict(state["fitted"])
    reader, misread, causal = fit.pop("reader"), fit.pop("misread"), dict(fit["causal"])
    kind, features = reader["kind"], {"features": reader["table"]}
    if kind in ("frame", "array"):
        modality = {"part": "tables", **features, "by_name": kind == "frame"}
        encoding = {"part": "own-columns", **features}
    else:
        modality = _images(reader["image_format"]) if reader["image_format"] else {"part": "opaque"}
        encoding = (reader["patches"] or {"part": "given-encoder"}) | features
    if causal.pop("link", None):
        causal = {"part": "discrete-model", "equations": causal, "misread": misread}
    output, completeness = fit.pop("link") | {"names": fit.pop("classes")}, fit.pop("figures")["completeness"]
    changed = {"modality": modality, "encoding": encoding, "causal": causal, "output": output}
    return fit | changed | {"completeness": completeness, "denied": tuple(fit["denied"])}


def _discovery(state: State, settings: State) -> State:
    old, names = state["fitted"], state["names"]
    generator, active, record = (
        old["generator"] or {"recipe": {}, "weights": {}},
        old["active"],
        old["record"],
    )
    canvas = {
        "part": "canvas",
        **old["canvas"],
        **{name: tuple(old["canvas"][name]) for name in ("shape", "full")},
    }
    recipe, cues = {"part": "recipe", **generator["recipe"]}, record["cues"]
    if settings["recipe"] == "custom" and old["generator"]:
        settings["recipe"] = recipe
    switches = {
        "part": "switches",
        "canvas": canvas,
        "recipe": recipe,
        "weights": generator["weights"],
        "active": active,
        "cues": active[cues - 1] + 1 if cues else 0,
        "descriptions": old["descriptions"],
        "textures": old["donors"] and {"part": "textures", **old["donors"]},
    }
    classes, hard = state["classes"], state["blackbox"]["reading"]["kind"] == "labels"
    return {
        "part": "discovery-fit",
        "modality": _images(old["format"]),
        "output": {"part": "classes", "names": classes, "hard": hard, "floor": 1e-4},
        "vocabulary": {"part": "vocabulary", "names": names, "values": [[0, 1] for _ in names]},
        "causal": {"part": "unconnected"},
        "references": np.zeros(len(names), dtype=int),
        "holdout": state["holdout"],
        "found": switches,
        "imitation": {
            "part": "image-stand-in",
            "canvas": canvas,
            "classes": len(classes),
            "weights": old["surrogate"],
        },
        "patterns": old["patterns"],
        "pattern_classes": old["pattern_classes"],
        "ignored": [{"part": "ignored", **each} for each in old["ignored"]],
        "record": {"part": "fit-record", **record, "is_cue": tuple(at < cues for at in range(len(names)))},
        "model": state["model"],
    }
