"""PyTorch's networks give on Weft what they give eagerly."""

import copy
import re
from pathlib import Path

import pytest
import torch
import torchvision
import transformers
from torch import nn

import weft
from weft._torch import weights
from weft._torch.backend import compile_graph


@pytest.fixture(autouse=True)
def compilations(monkeypatch):
    """Lists each model that Weft compiles for the back end."""
    torch.compiler.reset()
    torch.manual_seed(0)
    opened, open_source = [], weights.open_source
    monkeypatch.setattr(weights, "open_source", lambda *a: opened.append(a) or open_source(*a))
    return opened


def compiled(network, **options):
    """The checkout has no entry points, so this names the back end's function."""
    return torch.compile(network, backend=compile_graph, **options)


def agree(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)


def small_network():
    return nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU()).eval()


@torch.no_grad()
def test_a_classifier_at_two_batch_sizes(compilations):
    network = torchvision.models.resnet18().eval()
    fast = compiled(network, dynamic=True)
    for batch in (2, 5):
        images = torch.randn(batch, 3, 96, 96)
        agree(fast(images), network(images))
    assert len(compilations) == 1


@torch.inference_mode()
def test_an_encoder_at_two_batch_sizes(compilations):
    network = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    fast = compiled(network, dynamic=True)
    for batch, tokens in ((2, 12), (5, 31)):
        inputs = {"input_ids": torch.randint(30000, (batch, tokens))}
        inputs["attention_mask"] = torch.ones(batch, tokens, dtype=torch.long)
        inputs["attention_mask"][0, 7:] = 0
        agree(dict(fast(**inputs)), dict(network(**inputs)))
    assert len(compilations) == 1


@torch.no_grad()
def test_a_new_size_makes_its_axis_dynamic(compilations):
    network = small_network()
    fast = compiled(network)
    for batch in (2, 3, 4, 7):
        x = torch.randn(batch, 3, 8, 8)
        agree(fast(x), network(x))
    assert len(compilations) == 2


@torch.no_grad()
def test_every_change_of_a_weight_is_seen(compilations):
    network, x = small_network(), torch.randn(2, 3, 8, 8)
    fast = compiled(network)
    changes = [
        lambda: None,
        lambda: network.load_state_dict(small_network().state_dict()),
        lambda: network[0].weight.data.mul_(2),
        lambda: network[0].weight.detach().numpy().__setitem__((1, 2, 0, 1), 9),
        lambda: setattr(network[0].bias, "data", torch.ones(4)),
        lambda: network[1].running_mean.sub_(1),
        *[lambda: network[0].weight.add_(0.1)] * 8,
    ]
    for change in changes:
        change()
        agree(fast(x), network(x))
    assert len(compilations) < 8


@pytest.mark.parametrize("freeze", [False, True])
@torch.no_grad()
def test_networks_of_one_class_keep_their_own_weights(freeze):
    networks, x = [small_network() for _ in range(6)], torch.randn(2, 3, 8, 8)
    fast = [compiled(network, options={"freeze": freeze}) for network in networks]
    for i in [*range(6), *range(6)]:
        agree(fast[i](x), networks[i](x))


def test_a_gradient_is_refused_and_never_lost():
    network, x = small_network(), torch.randn(2, 3, 8, 8)
    result = compiled(network)(x)
    agree(result, network(x))
    with pytest.raises(weft.UnsupportedError, match="for inference"):
        (result.relu_().sum() + network[0].weight.sum()).backward()


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(3))

    def forward(self, x):
        self.total += x
        return self.total * 2


@torch.no_grad()
def test_changes_in_place_reach_inputs_and_buffers():
    eager = Counter()
    fast = compiled(copy.deepcopy(eager))
    for _ in range(3):
        agree(fast(torch.ones(3)), eager(torch.ones(3)))
    x = torch.ones(4)
    view = compiled(lambda x: x.mul_(3)[1:])(x)
    view += 1
    agree(x, torch.tensor([3.0, 4, 4, 4]))


def test_results_that_are_views_of_one_tensor_stay_so():
    whole, row = compiled(lambda x: (y := x.t() + 1, y[1]))(torch.zeros(2, 3))
    row += 1
    agree(whole, torch.tensor([[1.0, 1], [2, 2], [1, 1]]))


def with_break(x):
    y = x.sin()
    return y + 1 if y.sum() > 0 else y - 1


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.t() * 2,
        lambda x: ((y := x.t() + 1)[0], y[1:], y),
        lambda x: (x + torch.tensor([1.0, 2, 3]), x.shape[0] * 2, None, x),
        lambda x: (x.bfloat16() * 2, x > 0, x.argmax(1), x.double().sum()),
        lambda x: x.reshape(x.shape[0] * 3) + torch.arange(x.shape[0] * 3),
        lambda x: torch.cat(x.split([1, 2], 1)[::-1], 1),
        lambda x: x,
        with_break,
    ],
)
@pytest.mark.parametrize("dynamic", [False, True])
def test_functions_keep_their_values_and_strides(function, dynamic):
    fast = compiled(function, dynamic=dynamic)
    for x in (torch.randn(4, 3), torch.randn(3, 6).t(), torch.randn(1, 3), torch.randn(0, 3)):
        torch.testing.assert_close(fast(x), function(x), check_stride=len(x) > 1)


def test_an_integer_that_changes_is_an_input(compilations):
    fast, x = compiled(lambda x, step: x[:step] * step), torch.randn(9)
    for step in range(2, 8):
        agree(fast(x, step), x[:step] * step)
    assert len(compilations) == 2


def test_compile_takes_a_module_or_an_exported_program():
    network, x = small_network(), torch.randn(2, 3, 8, 8)
    shapes = ({0: torch.export.Dim("batch")},)
    program = torch.export.export(network, (x,), dynamic_shapes=shapes)
    other = torch.randn(5, 3, 8, 8)
    for model, given in [
        (weft.compile(network, x), x),
        (weft.compile(network, {"input": x}), x),
        (weft.compile(network, (x,), dynamic_shapes=shapes), other),
        (weft.compile(program), other),
    ]:
        agree(torch.from_dlpack(model(given)), network(given))


def test_compile_refuses_what_it_could_not_keep():
    with pytest.raises(TypeError, match="needs example inputs"):
        weft.compile(small_network())
    for stateful in (Counter().eval(), torch.export.export(Counter(), (torch.ones(3),))):
        examples = (torch.ones(3),) if isinstance(stateful, nn.Module) else None
        with pytest.raises(weft.UnsupportedError, match="changes `total` in place"):
            weft.compile(stateful, examples)


def test_bfloat16_passes_both_ways():
    model = weft.compile(weft.ir.parse("func @main(x: bf16[n]) -> bf16[n] { return add(x, x) }"))
    x = torch.tensor([1.5, -2], dtype=torch.bfloat16)
    agree(torch.from_dlpack(model(x)), x + x)


def test_the_manuals_examples_run(capsys):
    torch._dynamo.register_backend(compile_graph, "weft")
    code = "".join(re.findall(r"```python\n(.*?)```", Path("docs/pytorch.md").read_text(), re.S))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"\)  # (.*)", code)
