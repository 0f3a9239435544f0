"""The run file: a zip of `run.json` and `arrays.safetensors`. Opening one runs no code."""

import json
import os
import zlib
from importlib.metadata import version
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from whybox.discovery import ConceptDiscovery
from whybox.errors import WhyboxError
from whybox.io.atomic import replacing
from whybox.io.limits import MAX_UNPACKED_DOCUMENT, check_unpacked
from whybox.scm import ConceptSCM
from whybox.storage.migrations import format_1, format_2

FORMAT = 3
EXPLAINERS: dict[str, type[ConceptDiscovery | ConceptSCM]] = {
    "discovery": ConceptDiscovery,
    "scm": ConceptSCM,
}
UNREADABLE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, KeyError, SafetensorError)


class Run(NamedTuple):
    kind: str
    state: dict[str, Any]
    columns: dict[str, Any] | None = None  # how the command line read the fit's table


def save(explainer: ConceptDiscovery | ConceptSCM, path: str | os.PathLike[str]) -> None:
    """Write a fitted explainer, without its model. An earlier file is replaced only by a whole one.

    Args:
        explainer: A fitted `ConceptDiscovery` or `ConceptSCM`.
        path: The run file, such as "run.whybox". `load` has an example.
    """
    write_run(path, Run(kind_of(explainer), explainer.to_state()))


def load(path: str | os.PathLike[str], model: Any = None, **callables: Any) -> Any:
    """Open a run of any release. Doing so runs no code.

    Args:
        path: The run file.
        model: The black box. Without it, a run answers from its surrogate, if it has one.
        callables: The fit's `encoder` or `editor`, if that was a function or an object of yours; and its
            `concepts`, if some of them were functions.

    Returns:
        The fitted explainer.

    Example:
        >>> import tempfile, whybox as wb
        >>> X, _ = wb.samples.planted_lending(200)
        >>> model = lambda rows: 0.2 + 0.6 * (rows["arrears"] == "yes")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     wb.save(wb.ConceptSCM(model).fit(X, {"late": "arrears == 'yes'"}), f"{folder}/run.whybox")
        ...     wb.load(f"{folder}/run.whybox", model).concept_names_
        ['late']
    """
    run = read_run(path)
    return restore(path, run.kind, run.state, model, **callables)


def kind_of(explainer: Any) -> str:
    kind = next((tag for tag, each in EXPLAINERS.items() if isinstance(explainer, each)), None)
    if kind is None:
        raise WhyboxError(
            f"Expected a ConceptDiscovery or ConceptSCM first, got a {type(explainer).__name__}."
        )
    if not hasattr(explainer, "concept_names_"):
        raise WhyboxError(f"This {EXPLAINERS[kind].__name__} is not fitted. Call fit first.")
    return kind


def restore(path: Any, kind: str, state: dict[str, Any], model: Any = None, **callables: Any) -> Any:
    explainer = EXPLAINERS[kind]
    if callables.keys() - signature(explainer.from_state).parameters.keys():
        raise WhyboxError(f"{path} holds a {explainer.__name__}, which does not take {', '.join(callables)}.")
    try:
        return explainer.from_state(state, model, **callables)
    except WhyboxError:
        raise
    except Exception as error:  # an edited file can break any assumption of the explainer
        raise _damaged(path, error) from error


def write_run(path: str | os.PathLike[str], run: Run) -> None:
    arrays: dict[str, np.ndarray] = {}
    manifest = {"format": FORMAT, "whybox": version("whybox"), "explainer": run.kind}
    manifest |= _pack({"columns": run.columns, "state": run.state}, arrays)
    entries = {"run.json": json.dumps(manifest, allow_nan=False).encode()}
    entries["arrays.safetensors"] = safetensors.numpy.save(arrays)
    with replacing(path) as draft, ZipFile(draft, "w") as archive:
        for name, content in entries.items():
            # A ZipInfo has a fixed date, so that one explainer gives the same bytes each time.
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)


def read_run(path: str | os.PathLike[str]) -> Run:
    if not isinstance(path, str | os.PathLike) or not Path(path).is_file():
        raise WhyboxError(f"There is no run file {path}. Fit and save one first, or check the path.")
    try:
        with ZipFile(path) as archive:
            check_unpacked(archive, MAX_UNPACKED_DOCUMENT, "whybox writes no such run.")
            manifest = json.loads(archive.read("run.json"))
            if manifest["format"] > FORMAT:
                raise WhyboxError(
                    f"{path} is in format {manifest['format']}, from a newer whybox; this one reads up to "
                    f"format {FORMAT}. Upgrade whybox."
                )
            arrays = safetensors.numpy.load(archive.read("arrays.safetensors"))
        kind, state, columns = (_unpack(manifest[part], arrays) for part in ("explainer", "state", "columns"))
        if manifest["format"] == 1:
            kind, state = format_1.migrated(kind, state)
        if manifest["format"] <= 2:
            state = format_2.migrated(state)
        if manifest["format"] < 1 or kind not in EXPLAINERS:
            raise KeyError("its format or explainer is unknown")
        return Run(kind, state, columns)
    except WhyboxError:
        raise
    except (*UNREADABLE, TypeError, AttributeError, IndexError) as error:
        raise _damaged(path, error) from error


def _damaged(path: Any, error: Exception) -> WhyboxError:
    return WhyboxError(
        f"{path} is damaged, or is not a whybox run ({type(error).__name__}: {str(error)[:200]}). "
        "Restore it from a copy, or fit again."
    )


def _pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """JSON in which {"$array": key} and {"$float": "nan"} stand for what JSON lacks."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        key = str(len(arrays))
        arrays[key] = np.array(value, order="C")
        return {"$array": key}
    if isinstance(value, np.ndarray | np.generic):
        return _pack(value.tolist(), arrays)
    if isinstance(value, dict):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: _pack(each, arrays) for key, each in value.items()}
        return {"$pairs": [[_pack(key, arrays), _pack(each, arrays)] for key, each in value.items()]}
    if isinstance(value, list | tuple):
        return [_pack(each, arrays) for each in value]
    if isinstance(value, float) and not np.isfinite(value):
        return {"$float": repr(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    raise WhyboxError(f"A run cannot hold {value!r}. Use text or numbers for classes, names and categories.")


def _unpack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, list):
        return [_unpack(each, arrays) for each in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return arrays[value["$array"]].copy()
    if "$float" in value:
        return float(value["$float"])
    pairs = value.get("$pairs", value.items())
    return {_unpack(key, arrays): _unpack(each, arrays) for key, each in pairs}
