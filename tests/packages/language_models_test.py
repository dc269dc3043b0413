"""Checkpoints of Hugging Face, converted by `weft.Generator`, beside `transformers` itself."""

import pytest
import torch
import transformers

import weft

CHAT = [{"role": "user", "content": "Où est Paris ? Tell me a long story about it."}]
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.mark.parametrize(
    ("name", "kind", "prompt"),
    [
        ("openai-community/gpt2", "CausalLM", "Once upon a time"),
        ("openai-community/gpt2", "CausalLM", "The"),
        (SMOL, "CausalLM", CHAT),
        ("google-t5/t5-small", "Seq2SeqLM", "translate English to German: The old house is green."),
    ],
)
def test_greedy_tokens(name, kind, prompt):
    generator = weft.Generator(name)
    ids = generator.encode(prompt)
    model = getattr(transformers, f"AutoModelFor{kind}").from_pretrained(name, dtype=torch.float32)
    whole = model.generate(torch.tensor([ids]), max_new_tokens=200, do_sample=False)[0].tolist()
    wanted = whole[len(ids) if kind == "CausalLM" else 1 :]
    assert list(generator.generate(ids, len(wanted), stop=())) == wanted


def test_the_chat_template_and_the_text():
    generator, tokenizer = weft.Generator(SMOL), transformers.AutoTokenizer.from_pretrained(SMOL)
    wanted = tokenizer.apply_chat_template(CHAT, add_generation_prompt=True)["input_ids"]
    assert generator.encode(CHAT) == wanted
    assert generator.decode(generator.encode("naïve 織り 🧵")) == "naïve 織り 🧵"
