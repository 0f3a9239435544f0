import pytest
import torch

from benchmarks import tables
from benchmarks.binary_concepts import winograd
from benchmarks.binary_concepts.setting import table_1
from whybox.discovery import networks
from whybox.training import seeded


def test_the_classifier_has_the_parameters_of_table_1_less_its_repeated_layers():
    assert sum(each.numel() for each in table_1(4).parameters()) == 330_920 - 16_640 - 1_028


@pytest.mark.parametrize(
    ("name", "sizes", "shape"),
    [("paper_encoder", ((1, 32, 32), 22), (3, 1, 32, 32)), ("paper_decoder", (10, (1, 32, 32)), (3, 10))],
)
def test_winograds_convolution_gives_the_plain_networks_outputs_and_gradients(name, sizes, shape):
    def run():
        with seeded(0):
            network = getattr(networks, name)(*sizes)
            outputs = network(torch.randn(shape))
        return type(network), [outputs, *torch.autograd.grad(outputs.square().sum(), network.parameters())]

    kind, plain = run()
    with winograd.faster():
        other, fast = run()
    assert kind is not other
    for expected, found in zip(plain, fast, strict=True):
        assert (found - expected).norm() < 1e-2 * expected.norm()


@pytest.mark.parametrize("page", tables.PAGES)
def test_the_manuals_tables_are_the_stored_results(page):
    assert tables.with_tables(page) == (tables.DOCS / page).read_text(encoding="utf-8")
