import networkx as nx
import numpy as np
import pytest

import whybox as wb
from whybox.structure import graph_text, read_graph, write_graph

FORMATS = ["csv", "json", "dot"]


@pytest.fixture
def graph():
    graph = nx.DiGraph()
    graph.add_edge("=1+1", '<script>"a", b;\\', oriented=True, support=0.35)
    graph.add_edge("größe: node", "=1+1", oriented=False)
    graph.add_edge("graph", "'=x -> y", oriented=True)
    return graph


@pytest.mark.parametrize("format", FORMATS)
def test_any_name_comes_back_as_it_was(graph, format, tmp_path):
    write_graph(graph, tmp_path / f"graph.{format}")
    assert dict(read_graph(tmp_path / f"graph.{format}").edges) == dict(graph.edges)


def test_a_formula_stays_text_in_a_spreadsheet(graph):
    assert graph_text(graph, "csv").splitlines()[1].startswith("'=1+1,")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.csv", "\ufeffOur graph\n\n Cause ; EFFECT ;Oriented\na;b;YES\n;;\nb ;c;\n"),
        ("g.tsv", "to\tfrom\nb\ta\nc\tb\n"),
        ("g.json", '[["a", "b"], ["b", "c"]]'),
        ("g.json", '{"links": [{"source": "a", "target": "b"}, {"source": "b", "target": "c"}]}'),
        ("g.DOT", "// ours\nDigraph { rankdir=LR; node [shape=box]; a -> b -> c }"),
        ("g.gv", "digraph { subgraph s { a -> {b} } c -> b [dir=back] }"),
    ],
)
def test_files_as_people_write_them(name, text, tmp_path):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert dict(read_graph(tmp_path / name).edges) == {
        edge: {"oriented": True} for edge in [("a", "b"), ("b", "c")]
    }


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.csv", "a,b\nb,c\n", "headings cause and effect"),
        ("g.csv", "cause,effect\na,b\nb,\n", "name a cause and an effect"),
        ("g.csv", "cause,effect\na,b\nb,c\nc,a\n", "cycle: a -> b -> c -> a"),
        ("g.csv", "cause,effect,oriented\na,b,maybe\n", "yes or no"),
        ("g.json", "{", "not JSON"),
        ("g.dot", "graph { a -- b }", "one digraph"),
        ("g.dot", "digraph { a -> }", "not a DOT graph"),
        ("g.dot", "digraph { a -> b -- c }", "dir=none"),
        pytest.param("g.dot", "x" * 300_000, "at most", id="large"),
    ],
)
def test_a_bad_file_is_named(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(wb.WhyboxError, match=message):
        read_graph(tmp_path / name)


@pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")
@pytest.mark.parametrize("format", FORMATS)
def test_damaged_files_give_a_graph_or_a_message(graph, format, tmp_path):
    rng, whole, refused = (
        np.random.default_rng(0),
        np.frombuffer(graph_text(graph, format).encode(), np.uint8),
        0,
    )
    for _ in range(40):
        damaged = whole.copy()
        damaged[rng.integers(len(whole), size=2)] = rng.choice(whole), rng.integers(256)
        (tmp_path / f"g.{format}").write_bytes(damaged.tobytes())
        try:
            assert nx.is_directed_acyclic_graph(read_graph(tmp_path / f"g.{format}"))
        except wb.WhyboxError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    ("body", "edges"),
    [
        ("a -> subgraph s { b -> c; { subgraph t { d } } }", "ab ac ad bc"),
        ("{ a -> b } -> { c d } -> e", "ab ac ad bc bd ce de"),
        ("subgraph s { a } subgraph s { b } c -> subgraph s { }", "ca cb"),
        ("a -> b; EDGE [dir=back]; b -> c; c -> d [dir=forward]", "ab cb cd"),
        ("{ edge [dir=back]; a -> b; { b -> c } } c -> d", "ba cb cd"),
        ("subgraph s { edge [dir=back] } a -> b; subgraph s { c -> d }", "ab dc"),
        ("edge [dir=back]; a -> { edge [dir=forward]; b -> c }", "ba ca bc"),
        ('a:e -> "b":in:w; b:"x:y" -> <c>; c:s [label=<<b>--</b>>]', "ab bc"),
        ('a -> b; /* -- */ b -> c [style=invis, label="--"]; c -> a [dir=both, arrowhead=none]', "ab ac"),
    ],
)
def test_dot_subgraphs_defaults_and_ports(body, edges, tmp_path):
    (tmp_path / "g.dot").write_text(f"digraph {{ {body} }}")
    graph = read_graph(tmp_path / "g.dot")
    assert dict(graph.edges) == {tuple(edge): {"oriented": True} for edge in edges.split()}
    assert set(graph) == set(edges) - {" "}
