"""PyTorch's networks give on Weft what they give eagerly."""

import copy
import pickle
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


def test_a_gradient_is_not_lost_past_no_grad_or_through_an_input():
    first, second, x = nn.Linear(3, 3), nn.Linear(3, 3), torch.randn(2, 3)

    def scaled(x):
        hidden = first(x)
        with torch.no_grad():
            scale = x.abs().max()
        return second(hidden) / scale

    total = torch.zeros(2, 3)
    compiled(lambda total: total.add_(first(x)).shape)(total)
    agree(total, first(x))
    for result in (compiled(scaled)(x), total):
        with pytest.raises(weft.UnsupportedError, match="for inference"):
            (result.sum() + first.bias.sum()).backward()
    assert torch.is_grad_enabled()


@torch.no_grad()
def test_a_batch_norm_in_training_uses_and_keeps_the_statistics():
    eager = nn.Sequential(nn.BatchNorm2d(3), nn.InstanceNorm2d(3, track_running_stats=True))
    eager.append(nn.BatchNorm2d(3, track_running_stats=False))
    other, x = copy.deepcopy(eager), torch.randn(4, 3, 5, 5) * 3 + 1
    agree(compiled(other)(x), eager(x))
    agree(other.state_dict(), eager.state_dict())


@torch.no_grad()
def test_a_decoder_with_padding_on_the_left():
    sizes = {"hidden_size": 32, "intermediate_size": 48, "vocab_size": 50, "num_hidden_layers": 1}
    config = transformers.LlamaConfig(**sizes, num_attention_heads=4, num_key_value_heads=2)
    decoder, ids = transformers.LlamaForCausalLM(config).eval(), torch.randint(50, (2, 6))
    mask = torch.ones_like(ids)
    mask[0, :2] = 0
    fast = compiled(decoder)
    for inputs in ({"input_ids": ids, "attention_mask": mask}, {"input_ids": ids}):
        agree(fast(**inputs).logits, decoder(**inputs).logits)


@pytest.mark.parametrize("norm_first", [False, True])
@torch.no_grad()
def test_pytorchs_own_encoder_layer(norm_first):
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True, norm_first=norm_first).eval()
    x, padding = torch.randn(2, 5, 8), torch.arange(5) >= torch.tensor([[3], [5]])
    causal = nn.Transformer.generate_square_subsequent_mask(5)
    for masks in ({}, {"src_key_padding_mask": padding}, {"src_mask": causal}):
        agree(compiled(layer)(x, **masks), layer(x, **masks))


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def by_both_routes(function, x):
    """Gives a call of `function` through `torch.compile`, and one through `weft.compile`."""
    shapes = ({0: torch.export.Dim.AUTO},)
    return [
        lambda: compiled(function, dynamic=True)(x),
        lambda: torch.from_dlpack(
            weft.compile(Function(function).eval(), x, dynamic_shapes=shapes)(x)
        ),
    ]


def attend(x, mask, **options):
    x = x.float()[None].expand(2, 4, -1, -1)
    return nn.functional.scaled_dot_product_attention(
        x, x[:, :2], x[:, :2], mask, enable_gqa=True, **options
    )


@pytest.mark.parametrize(
    "function",
    [
        lambda x: attend(x, x[:, :1] > x[:, 0]),
        lambda x: attend(x, torch.where(x[:, :1] > x[:, 0], 0.5, -torch.inf), scale=0.3),
        lambda x: attend(x, None, is_causal=True),
        lambda x: torch.arange(-(-x.shape[0] // 4)) + 1,
        lambda x: x * 0.1 + 0.3,
    ],
)
def test_what_the_exporter_gets_wrong_is_corrected(function):
    x = torch.randn(9, 4, dtype=torch.float64)
    for call in by_both_routes(function, x):
        expected = function(x)
        close = {"rtol": 1e-14, "atol": 1e-14} if expected.dtype == torch.float64 else {}
        torch.testing.assert_close(call(), expected, **close)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: (x.t() + 1).as_strided((2, 2), (1, 2)) * 2, "not contiguous"),
        (lambda x: nn.functional.avg_pool2d(x[None], 2, divisor_override=1), "divisor_override"),
        (lambda x: x.scatter_reduce(0, (x > 0).long(), x, "mean"), "mean"),
        (lambda x: x.median(0)[0], "median"),
    ],
)
def test_what_cannot_be_corrected_is_refused_with_the_remedy(function, cause):
    for call in by_both_routes(function, torch.randn(4, 6)):
        with pytest.raises(Exception, match=rf"(?s){cause}.*torch\.compiler\.disable"):
            call()


def test_an_assertion_still_fails():
    def root(x):
        assert (x > 0).all(), "not positive"
        return x.sqrt(), x.shape[0] / 3

    fast = compiled(root, dynamic=True)
    assert fast(torch.ones(7))[1] == 7 / 3
    with pytest.raises((RuntimeError, AssertionError), match="not positive"):
        fast(-torch.ones(7))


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


def test_a_model_refuses_sizes_that_it_was_not_traced_for(tmp_path):
    network = Function(lambda x: x * 2 if x.shape[0] > 4 else x * 3).eval()
    model = weft.compile(network, torch.ones(6), dynamic_shapes=({0: torch.export.Dim.AUTO},))
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert each([1] * 5).tolist() == [2] * 5
        with pytest.raises(weft.Error, match=r"size >= 5, but .* is 3"):
            each(torch.ones(3))
    network = Function(lambda x: x * 2 if x.shape[0] % 3 else x * 3).eval()
    shapes = ({0: torch.export.Dim.AUTO},)
    torch.export.save(
        torch.export.export(network, (torch.ones(4),), dynamic_shapes=shapes), tmp_path / "p.pt2"
    )
    for model in (
        weft.compile(network, torch.ones(4), dynamic_shapes=shapes),
        weft.compile(torch.export.load(tmp_path / "p.pt2")),
    ):
        assert model([1] * 5).tolist() == [2] * 5
        with pytest.raises(weft.Error, match="is 6"):
            model(torch.ones(6))


def test_compile_takes_an_encoder_with_dynamic_sizes():
    sizes = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 1, "vocab_size": 50}
    encoder = transformers.BertModel(transformers.BertConfig(**sizes, num_attention_heads=2)).eval()
    shapes = {"input_ids": dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)}
    model = weft.compile(encoder, {"input_ids": torch.randint(50, (2, 7))}, dynamic_shapes=shapes)
    for shape in ((1, 1), (1, 9), (3, 8), (7, 7), (2, 16)):
        ids = torch.randint(50, shape)
        agree(torch.from_dlpack(model(ids)[0]), encoder(ids).last_hidden_state)
    with pytest.raises(weft.Error):
        model([[1, -1]])


def test_log1p_and_expm1_keep_their_digits():
    x = torch.tensor([1e-30, -1e-9, 3e-6, 0, 0.5, -0.99, -1, -120, 88, 100, torch.inf, -torch.inf])
    for function in (torch.log1p, torch.expm1):
        torch.testing.assert_close(
            compiled(function)(x), function(x), rtol=1e-6, atol=0, equal_nan=True
        )


def test_an_input_with_a_gradient_is_left_alone():
    x = (torch.ones(3, requires_grad=True) * 2).relu_().expand(2, 3)
    version = x._version
    agree(compiled(lambda x: x + 1)(x), x + 1)
    assert x._version == version


def test_ports_follow_the_networks_own_names_and_order():
    class Named(nn.Module):
        def forward(self, x, y):
            return {"difference": x - y, "total": x + y}

    model = weft.compile(Named().eval(), {"y": torch.ones(2), "x": torch.ones(2)})
    assert [port.name for port in model.inputs + model.outputs] == ["x", "y", "difference", "total"]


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
