"""`weft.Generator` and `weft generate`, on a seeded decoder in the layouts of its exporters."""

import concurrent.futures
import copy
import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
import tokenizers

import weft

WORDS = ["<end>", "<user>", "<bot>", *"abcdefghijklm"]
CONTEXT = 300
DECODER = """
<ir_version: 10, opset_import: ["": 23]>
decoder (int64[batch_size, n] input_ids, int64[batch_size, n] position_ids,
         int64[batch_size, total] attention_mask,
         float[batch_size, 1, past, %(width)s] "past_key_values.0.key",
         float[batch_size, 1, past, %(width)s] "past_key_values.0.value")
    => (float[] logits, float[] "present.0.key", float[] "present.0.value")
    <int64[2] axes = {1, 2}> {
  words = Gather (embedding, input_ids)
  places = Gather (positions, position_ids)
  x = Add (words, places)
  flags = Cast <to = 9> (attention_mask)
  mask = Unsqueeze (flags, axes)
  mixed, "present.0.key", "present.0.value" =
      Attention <is_causal = 1, q_num_heads = 1, kv_num_heads = 1, scale = 0.01>
          (x, x, x, mask, "past_key_values.0.key", "past_key_values.0.value")
  waves = Mul (mixed, x)
  logits = MatMul (waves, head)
}"""
TEMPLATE = "{% for m in messages %}<user> {{ m.content }} {% endfor %}<bot>"
RANDOM = np.random.default_rng(0)
WEIGHTS = {
    name: RANDOM.standard_normal(shape, np.float32)
    for name, shape in {"embedding": (16, 8), "positions": (CONTEXT, 8), "head": (8, 16)}.items()
}


def logits_after(tokens):
    """The whole model in NumPy, with no cache."""
    x = (WEIGHTS["embedding"][tokens] + WEIGHTS["positions"][: len(tokens)]).astype(float)
    weights = np.exp(x @ x[-1] * 0.01)
    return (weights @ x / weights.sum() * x[-1]) @ WEIGHTS["head"]


def greedy(prompt, count):
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(int(logits_after(tokens).argmax()))
    return tokens[len(prompt) :]


def write_folder(folder, layout):
    model = onnx.parser.parse_model(DECODER % {"width": "kv_cache_dim" if layout == "genai" else 8})
    model.graph.initializer.extend(onnx.numpy_helper.from_array(a, n) for n, a in WEIGHTS.items())
    if layout == "genai":
        decoder = {"filename": "decoder.onnx", "head_size": 8}
        config = {"model": {"context_length": CONTEXT, "eos_token_id": [0], "decoder": decoder}}
        onnx.save(model, folder / "decoder.onnx")
        (folder / "genai_config.json").write_text(json.dumps(config))
        (folder / "chat_template.jinja").write_text(TEMPLATE)
    else:
        (folder / "onnx").mkdir()
        onnx.save(model, folder / "onnx/model.onnx")
        config = {"n_positions": CONTEXT, "eos_token_id": 0}
        (folder / "config.json").write_text(json.dumps(config), "utf-8-sig")
        (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": TEMPLATE}))
    vocabulary = {word: i for i, word in enumerate(WORDS)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<end>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.enable_truncation(2)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture(scope="module", params=["genai", "optimum"])
def folder(request, tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp(request.param), request.param)


@pytest.fixture
def generator(folder):
    return weft.Generator(folder, threads=1)


@pytest.mark.parametrize("length", [1, 5, 270])
def test_greedy_tokens_are_those_of_the_whole_model(generator, length):
    prompt = np.random.default_rng(length).integers(0, 16, length)
    assert list(generator.generate(prompt, max_tokens=20, stop=())) == greedy(prompt, 20)
    assert (generator.speed.prompt_tokens, generator.speed.decoded_tokens) == (length, 19)


def test_it_ends_before_a_stop_token(generator):
    prompt = next([3, last] for last in range(16) if 0 in greedy([3, last], 50)[1:])
    tokens = greedy(prompt, 50)
    assert list(generator.generate(prompt)) == tokens[: tokens.index(0)]
    assert list(generator.generate(prompt, stop=tokens[2])) == tokens[: tokens.index(tokens[2])]
    assert list(generator.generate(prompt, max_tokens=0)) == []


def test_a_common_prefix_is_computed_once(generator):
    first = [3, 4, 5, 6, 7, 8]
    longer = [*first, *greedy(first, 2), 9]
    for prompt, computed in (first, 6), (longer, 1), (first, 1), ([3, 4, 9, 9], 2), ([5], 1):
        assert list(generator.generate(prompt, 3, ())) == greedy(prompt, 3)
        assert generator.speed.prompt_tokens <= computed


def test_a_cache_with_a_window_is_not_rewound(tmp_path):
    write_folder(tmp_path, "optimum")
    model = onnx.load(tmp_path / "onnx/model.onnx")
    bounds = {"first": [-6], "end": [CONTEXT], "axis": [2]}
    for name, value in bounds.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.int64(value), name))
    attention = next(node for node in model.graph.node if node.op_type == "Attention")
    attention.input[3] = ""
    for i, name in enumerate(attention.output[1:], 1):
        attention.output[i] = f"whole{i}"
        model.graph.node.append(onnx.helper.make_node("Slice", [f"whole{i}", *bounds], [name]))
    onnx.save(model, tmp_path / "onnx/model.onnx")
    generator = weft.Generator(tmp_path)
    for count in (2, 12):
        first, second = (list(generator.generate([3, 4, 5, 6], count, ())) for _ in range(2))
        assert first == second


def test_calls_may_be_interleaved_and_on_several_threads(generator):
    prompts = [[3, 4, last] for last in range(8)]
    wanted = [greedy(prompt, 30) for prompt in prompts]
    steps = zip(*(generator.generate(prompt, 30, ()) for prompt in prompts), strict=True)
    assert np.transpose(list(steps)).tolist() == wanted
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        got = pool.map(lambda prompt: list(copy.copy(generator).generate(prompt, 30, ())), prompts)
        assert list(got) == wanted


@pytest.mark.parametrize("options", [{}, {"top_k": 3}, {"top_p": 0.6}, {"top_k": 5, "top_p": 0.7}])
def test_samples_follow_the_distribution(generator, options):
    weights = np.exp(logits_after([3, 4]) / 8)
    order = np.argsort(-weights)
    weights[order[options.get("top_k", 16) :]] = 0
    before = (np.cumsum(weights[order]) - weights[order]) / weights.sum()
    weights[order[before >= options.get("top_p", 2)]] = 0
    draws = [
        next(generator.generate([3, 4], 1, (), temperature=8, seed=seed, **options))
        for seed in range(1000)
    ]
    assert set(draws) <= set(np.flatnonzero(weights))
    shares = np.bincount(draws, minlength=16) / 1000
    np.testing.assert_allclose(shares, weights / weights.sum(), atol=0.05)


def test_a_seed_fixes_the_samples(generator):
    a, b, c = (list(generator.generate([3], 40, (), temperature=9, seed=s)) for s in (1, 1, 2))
    assert a == b != c


def test_the_context_is_a_clear_limit(generator):
    with pytest.raises(weft.Error, match="301 tokens do not fit the model's context of 300"):
        generator.generate([3] * 301)
    tokens = generator.generate([3] * 299, stop=())
    assert [next(tokens), next(tokens)] == greedy([3] * 299, 2)
    with pytest.raises(weft.Error, match="context of 300"):
        next(tokens)


@pytest.mark.parametrize(
    "wrong", [{"temperature": -1}, {"top_k": -1}, {"top_p": 0}, {"max_tokens": -1}]
)
def test_options_are_checked_at_once(generator, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        generator.generate([3], **wrong)


def test_wrong_tokens_are_refused(generator):
    for prompt in [], [3, -1]:
        with pytest.raises(ValueError, match="the prompt must have"):
            generator.generate(prompt)
    with pytest.raises(weft.Error, match="16"):
        next(generator.generate([16]))


def test_text_and_chats(generator):
    assert generator.encode("a b c") == [3, 4, 5]
    assert generator.encode([{"role": "user", "content": "a {{ 1 }}"}]) == [1, 3, 0, 0, 0, 2]
    text = "".join(generator.stream("a b c", max_tokens=4, stop=()))
    assert text == "".join(" " + WORDS[token] for token in greedy([3, 4, 5], 4))


def test_the_command(folder):
    def run(*flags):
        words = [sys.executable, "-m", "weft", "generate", *flags, "--prompt", "a b"]
        return subprocess.run([*words, "--max-tokens", "3"], capture_output=True, text=True)

    for flags, prompt in ([], [1, 3, 4, 2]), (["--raw"], [3, 4]):
        ended = run(folder, *flags)
        wanted = [*greedy(prompt, 3), 0]
        assert ended.stdout.split() == [WORDS[token] for token in wanted[: wanted.index(0)]]
        assert f"prompt: {len(prompt)} tokens" in ended.stderr
    ended = run(folder / "absent")
    assert (ended.returncode, "is no folder" in ended.stderr) == (1, True)


def test_folders_of_other_things_are_named(tmp_path):
    with pytest.raises(weft.Error, match=r"neither config\.json nor genai_config\.json"):
        weft.Generator(tmp_path)
    (tmp_path / "config.json").write_text("{")
    with pytest.raises(weft.FormatError, match="is no JSON"):
        weft.Generator(tmp_path)
    (tmp_path / "config.json").write_text('{"n_positions": 8}')
    with pytest.raises(weft.Error, match=r"has no model\.onnx"):
        weft.Generator(tmp_path)
    graph = '<ir_version: 10, opset_import: ["": 23]> g (float x) => (float y) { y = Neg (x) }'
    onnx.save(onnx.parser.parse_model(graph), tmp_path / "model.onnx")
    with pytest.raises(weft.UnsupportedError, match="as it takes `x`"):
        weft.Generator(tmp_path)
