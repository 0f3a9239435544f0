"""Learning a graph over concepts, and keeping one in a file."""

from whybox.structure.files import graph_text, read_graph, write_graph
from whybox.structure.learning import LEARNERS, learn_graph

__all__ = ["LEARNERS", "graph_text", "learn_graph", "read_graph", "write_graph"]
