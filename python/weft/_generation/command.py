"""`weft generate` continues a prompt with a language model, and prints the text as it comes."""

import argparse
import sys
from collections.abc import Sequence

from weft._errors import Error
from weft._generation.generator import Generator

_SAMPLING = ("max_tokens", "temperature", "top_k", "top_p", "seed")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="weft generate", description=__doc__)
    add = parser.add_argument
    add("folder", metavar="FOLDER", help="a model's folder, or its name on Hugging Face")
    add("--prompt", required=True, metavar="TEXT")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--system", metavar="TEXT", help="the system message of a chat")
    form("--raw", action="store_true", help="continue the text, without the chat template")
    add("--max-tokens", type=int, default=256, metavar="N", help="default: 256")
    add("--temperature", type=float, default=0, metavar="X", help="default: 0, the likeliest token")
    add("--top-k", type=int, default=0, metavar="N", help="sample from the N likeliest tokens")
    add("--top-p", type=float, default=1, metavar="X", help="sample from this share of the weight")
    add("--seed", type=int, metavar="N")
    add("--threads", type=int, metavar="N")
    add("--weights", choices=("f16", "bf16", "int8", "int4"), help="narrow an f32 model")
    return parser


def _generate(options: argparse.Namespace) -> None:
    generator = Generator(options.folder, threads=options.threads, weights=options.weights)
    turns = {"system": options.system, "user": options.prompt}
    messages = [{"role": role, "content": text} for role, text in turns.items() if text is not None]
    is_chat = not options.raw and (options.system is not None or generator.has_chat_template)
    sampling = {name: getattr(options, name) for name in _SAMPLING}
    for piece in generator.stream(messages if is_chat else options.prompt, **sampling):
        print(piece, end="", flush=True)
    print()
    print(generator.speed, file=sys.stderr)


def main(arguments: Sequence[str]) -> int:
    try:
        _generate(_parser().parse_args(arguments))
    except (Error, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        extra = "convert" if error.name in ("torch", "transformers", "onnxscript") else "generate"
        print(f"error: {error}; run `pip install 'weft[{extra}]'`", file=sys.stderr)
        return 1
    return 0
