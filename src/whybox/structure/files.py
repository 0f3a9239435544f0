"""Graphs as edge-list CSV, JSON and DOT, for an expert to correct."""

import csv
import io
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

from whybox.errors import WhyboxError, unknown
from whybox.io.atomic import replacing
from whybox.io.concepts import TRUTH, spelling
from whybox.io.tables import read_table
from whybox.maths.graph import graph_state, made_acyclic
from whybox.structure.dot import Line, dot_lines, quoted

FORMATS = {".csv": "csv", ".json": "json", ".dot": "dot", ".gv": "dot"}
HEADINGS = (("cause", "effect"), ("source", "target"), ("from", "to"), ("parent", "child"))
MOST_BYTES = 200_000  # 64 concepts joined in every way take less
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def graph_text(graph: nx.DiGraph, format: str) -> str:
    """`graph` as "csv", "json" or "dot"."""
    state = graph_state(graph)
    if format == "json":
        return json.dumps(state, indent=2, ensure_ascii=False) + "\n"
    if format == "dot":
        lines = [f"  {quoted(node)};" for node in state["nodes"]]
        for edge in state["edges"]:
            notes = [] if edge.get("oriented", True) else ["dir=none", "style=dashed"]
            notes += [f'support="{edge["support"]:g}"'] if "support" in edge else []
            ends = f"{quoted(edge['cause'])} -> {quoted(edge['effect'])}"
            lines.append(f"  {ends} [{', '.join(notes)}];" if notes else f"  {ends};")
        return "\n".join(["digraph concepts {", *lines, "}\n"])
    if format != "csv":
        raise unknown("graph format", format, ["csv", "json", "dot"])
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["cause", "effect", "oriented", "support"])
    for edge in state["edges"]:
        # A leading apostrophe keeps a spreadsheet from running a name as a formula.
        cells = ["'" * bool(_FORMULA.match(str(edge[end]))) + str(edge[end]) for end in ("cause", "effect")]
        writer.writerow([*cells, "yes" if edge.get("oriented", True) else "no", edge.get("support", "")])
    return text.getvalue()


def write_graph(graph: nx.DiGraph, path: str | os.PathLike[str]) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise unknown("graph file ending", suffix, FORMATS)
    with replacing(path) as draft:
        draft.write_text(graph_text(graph, FORMATS[suffix]), encoding="utf-8")


def read_graph(path: str | os.PathLike[str]) -> nx.DiGraph:
    """From JSON, DOT, or a table with the columns cause and effect, and perhaps oriented and support."""
    path = Path(path)
    if not path.is_file():
        raise WhyboxError(f"There is no graph file {path}. Check the path.")
    if path.stat().st_size > MOST_BYTES:
        raise WhyboxError(f"Expected a graph file of at most {MOST_BYTES:,} bytes; {path} is larger.")
    reader = {"json": _from_json, "dot": dot_lines}.get(FORMATS.get(path.suffix.lower(), ""), _from_table)
    graph, spelled = nx.DiGraph(), dict[str, str]()
    for cause, effect, notes in reader(path):
        ends = [_name(each, path) for each in ((cause,) if effect is ... else (cause, effect))]
        ends = [spelled.setdefault(each.casefold(), each) if reader is _from_table else each for each in ends]
        graph.add_nodes_from(ends)
        if len(ends) == 2:
            graph.add_edge(*ends, **_notes(notes, path))
    return made_acyclic(graph)


def _name(name: Any, path: Path) -> str:
    if not isinstance(name, str | int) or not str(name).strip():
        raise WhyboxError(
            f"Expected each edge in {path} to name a cause and an effect, got {name!r} for one."
        )
    return str(name).strip()


def _notes(notes: dict[str, Any], path: Path) -> dict[str, Any]:
    oriented, support = notes.get("oriented"), notes.get("support")
    if oriented is not None and spelling(oriented) not in TRUTH:
        raise WhyboxError(f"Expected 'oriented' in {path} to be yes or no, got {oriented!r}.")
    checked: dict[str, Any] = {"oriented": oriented is None or bool(TRUTH[spelling(oriented)])}
    if support is not None:
        checked["support"] = float(pd.to_numeric(str(support).replace(",", "."), errors="coerce"))
        if not 0 <= checked["support"] <= 1:
            raise WhyboxError(f"Expected 'support' in {path} to be a share from 0 to 1, got {support!r}.")
    return checked


def _from_records(records: list[dict[Any, Any]], headings: list[Any], path: Path) -> Iterator[Line]:
    folded = {str(each).strip().casefold() for each in headings}
    ends = next((pair for pair in HEADINGS if folded >= set(pair)), None)
    if ends is None:
        raise WhyboxError(
            f"Expected {path} to have the headings cause and effect, got {headings[:6]}. Add them."
        )
    for record in records:
        cells = {str(key).strip().casefold(): each for key, each in record.items()}
        yield cells.get(ends[0]), cells.get(ends[1]), cells


def _from_table(path: Path) -> Iterator[Line]:
    table = read_table(path, text=True)
    records = [
        {
            key: cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell
            for key, cell in row.dropna().map(str).items()
        }
        for _, row in table.iterrows()
    ]
    return _from_records(records, list(table.columns), path)


def _from_json(path: Path) -> Iterator[Line]:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise WhyboxError(f"{path} is not JSON: {error}.") from error
    parts = (
        {key.casefold(): each for key, each in content.items()}
        if isinstance(content, dict)
        else {"edges": content}
    )
    nodes, edges = parts.get("nodes") or [], parts.get("edges", parts.get("links"))
    if not isinstance(edges, list) or not isinstance(nodes, list):
        raise WhyboxError(
            f'Expected {path} to hold {{"edges": [{{"cause": …, "effect": …}}, …]}} or a list of pairs.'
        )
    yield from ((node.get("id") if isinstance(node, dict) else node, ..., {}) for node in nodes)
    for edge in edges:
        if isinstance(edge, dict):
            yield from _from_records([edge], list(edge), path)
        elif isinstance(edge, list) and len(edge) == 2:
            yield edge[0], edge[1], {}
        else:
            raise WhyboxError(f"Expected each edge in {path} to be a cause and an effect, got {edge!r}.")
