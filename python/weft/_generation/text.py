"""Turns text and conversations into tokens, and tokens into text."""

import datetime
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

import tokenizers

from weft._errors import Error, FormatError
from weft._generation.folder import read_settings


def _refuse(message: str) -> NoReturn:
    import jinja2

    raise jinja2.TemplateError(message)


def _to_json(value: object, indent: int | None = None) -> str:
    """Jinja's own filter escapes for HTML."""
    return json.dumps(value, ensure_ascii=False, indent=indent)


class Text:
    def __init__(self, folder: Path) -> None:
        path = folder / "tokenizer.json"
        try:
            self._tokenizer = tokenizers.Tokenizer.from_buffer(path.read_bytes())
        except (OSError, ValueError) as error:
            raise FormatError(f"text needs {path}, which cannot be read: {error}") from None
        # A saved tokenizer may cut or pad what it encodes.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        settings = read_settings(folder / "tokenizer_config.json")
        self._special_tokens = {
            name: token.get("content") if isinstance(token, dict) else token
            for name, token in settings.items()
            if name.endswith("_token") and isinstance(token, str | dict)
        }
        file = folder / "chat_template.jinja"
        template = file.read_text("utf-8-sig") if file.exists() else settings.get("chat_template")
        if isinstance(template, list):
            template = {each["name"]: each["template"] for each in template}.get("default")
        self.template: str | None = template

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def encode_chat(self, messages: Sequence[Mapping[str, object]]) -> list[int]:
        if self.template is None:
            raise Error("the model has no chat template, so give it plain text")
        # Importing it takes as long as loading a compiled model.
        import jinja2.sandbox

        # A template comes with the model, and must not be able to run code.
        environment = jinja2.sandbox.ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters["tojson"] = _to_json
        try:
            text = environment.from_string(self.template).render(
                messages=messages,
                add_generation_prompt=True,
                raise_exception=_refuse,
                strftime_now=lambda pattern: datetime.datetime.now().strftime(pattern),
                **self._special_tokens,
            )
        except jinja2.TemplateError as error:
            raise Error(f"the model's chat template fails: {error}") from None
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: Iterable[int], after: Sequence[int]) -> Iterator[str]:
        """Holds back the bytes of a character until it is whole. `after` decides a first space."""
        stream = tokenizers.decoders.DecodeStream(list(after[-8:]), skip_special_tokens=True)
        return filter(None, (stream.step(self._tokenizer, token) for token in tokens))
