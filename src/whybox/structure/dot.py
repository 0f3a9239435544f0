"""What a DOT file says of nodes and edges, by Graphviz's rules for subgraphs, defaults and ports."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from whybox.errors import WhyboxError

QUOTED = r'"(?:\\.|[^"\\])*"'
NOT_SYNTAX = rf"{QUOTED}|/\*.*?\*/|(?://|#)[^\n]*|=\s*<.*?>\s*[,;\]]"

Line = tuple[Any, Any, dict[str, Any]]
"""An edge's ends and its notes. A node on its own has `...` as its effect."""


@dataclass
class _Scope:
    """A graph or subgraph. One with a name may be opened again, and then still has all that it had."""

    defaults: dict[str, str] = field(default_factory=dict)  # those for edges that it sets itself
    nodes: dict[str, None] = field(default_factory=dict)
    inner: dict[str, "_Scope"] = field(default_factory=dict)


def dot_lines(path: Path) -> list[Line]:
    from pydot.dot_parser import GraphParser
    from pyparsing import ParseBaseException

    try:
        text = path.read_text(encoding="utf-8-sig")
        graphs = GraphParser.parser.parse_string(text, parse_all=True)
    except UnicodeDecodeError as error:
        raise WhyboxError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (ParseBaseException, RecursionError) as error:
        raise WhyboxError(f"{path} is not a DOT graph: {error}") from error
    if len(graphs) != 1 or graphs[0].get_type().lower() != "digraph":
        raise WhyboxError(f"Expected {path} to hold one digraph, with edges such as a -> b.")
    if "--" in re.sub(NOT_SYNTAX, " ", text, flags=re.DOTALL):  # pydot would take it for an arrow
        raise WhyboxError(f"{path} has an edge a -- b. In a digraph, write it as a -> b [dir=none].")
    top, edges = _Scope(), list[Line]()
    _read(graphs[0].obj_dict, top, {}, edges)
    return [*((node, ..., {}) for node in top.nodes), *edges]


def quoted(name: Any) -> str:
    return '"' + str(name).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _read(graph: Mapping[str, Any], scope: _Scope, outer: dict[str, str], edges: list[Line]) -> None:
    """Follow the statements in their order, since a default binds only what comes after it."""

    def nodes_of(end: str | Mapping[str, Any]) -> list[str]:
        if isinstance(end, str):
            found = [_node(end)]
        else:
            name = _unquoted(end["name"])
            inner = scope.inner.setdefault(name, _Scope()) if name else _Scope()
            _read(end, inner, outer | scope.defaults, edges)
            found = list(inner.nodes)
        scope.nodes |= dict.fromkeys(found)
        return found

    parts = ("nodes", "edges", "subgraphs")
    statements = [(part, each) for part in parts for alike in graph[part].values() for each in alike]
    for part, statement in sorted(statements, key=lambda each: each[1]["sequence"]):
        notes = {key.lower(): _unquoted(str(each)).lower() for key, each in statement["attributes"].items()}
        if part == "edges":
            causes, effects = map(nodes_of, statement["points"])
            edges += _edges(causes, effects, outer | scope.defaults | notes)
        elif part == "subgraphs":
            nodes_of(statement)
        elif statement["name"].lower() == "edge":
            scope.defaults |= notes
        elif statement["name"].lower() not in ("node", "graph"):
            nodes_of(statement["name"])


def _edges(tails: list[str], heads: list[str], notes: dict[str, str]) -> list[Line]:
    if "invis" in notes.get("style", ""):  # it only arranges the drawing
        return []
    direction = notes.get("dir") or "forward"
    forward = direction in ("forward", "both") and notes.get("arrowhead") != "none"
    back = direction in ("back", "both") and notes.get("arrowtail") != "none"
    causes, effects = (heads, tails) if back and not forward else (tails, heads)
    kept = {"oriented": forward != back, "support": notes.get("support") or None}
    return [(cause, effect, kept) for cause in causes for effect in effects]


def _node(text: str) -> str:
    """Without its port, which only says where an arrow is drawn."""
    name = re.match(rf"{QUOTED}|<.*>|[^:]*", text, re.DOTALL)
    return _unquoted(name[0] if name else text)


def _unquoted(text: str) -> str:
    if text[:1] + text[-1:] == "<>":
        return text[1:-1]
    if len(text) < 2 or text[0] != '"' or text[-1] != '"':
        return text
    return re.sub(r'\\(["\\n])', lambda found: found[1].replace("n", "\n"), text[1:-1])
