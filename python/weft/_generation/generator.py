"""Continues tokens or text with a language model."""

import collections
import dataclasses
import functools
import operator
import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from weft._errors import Error
from weft._generation.decoder import Decoder, Session
from weft._generation.folder import find_layout
from weft._generation.sampling import Sampler

if TYPE_CHECKING:
    from weft._generation.text import Text


@dataclasses.dataclass
class Speed:
    """The tokens that a call has computed so far. The caller's own time does not count."""

    prompt_tokens: int = 0
    prompt_seconds: float = 0
    decoded_tokens: int = 0
    decoded_seconds: float = 0

    def __str__(self) -> str:
        parts = (
            ("prompt", self.prompt_tokens, self.prompt_seconds),
            ("decoding", self.decoded_tokens, self.decoded_seconds),
        )
        return "; ".join(f"{name}: {n} tokens, {n / t:.1f} a second" for name, n, t in parts if t)


class Generator:
    """A language model, from a folder or by its name on Hugging Face.

    The options are those of `weft.compile`. A generator remembers the tokens of its last call, and
    does not compute a prefix that they share with the next prompt. `copy.copy` gives one with the
    same weights and a memory of its own.
    """

    def __init__(self, folder: str | os.PathLike[str], **options: Any) -> None:
        self._layout = find_layout(folder)
        self._decoder = Decoder(self._layout, options)
        # The session of the last call, unless another call has taken it.
        self._idle: collections.deque[Session] = collections.deque(maxlen=1)
        self.speed = Speed()

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), _idle=collections.deque(maxlen=1), speed=Speed())
        return other

    @functools.cached_property
    def _text(self) -> "Text":
        from weft._generation.text import Text

        return Text(self._layout.folder)

    @property
    def has_chat_template(self) -> bool:
        return self._text.template is not None

    def encode(self, prompt: str | Sequence[Mapping[str, object]]) -> list[int]:
        """Takes text as it is, or messages such as `{"role": "user", "content": "Hello"}`."""
        return (
            self._text.encode(prompt) if isinstance(prompt, str) else self._text.encode_chat(prompt)
        )

    def decode(self, token_ids: Iterable[int]) -> str:
        return "".join(self._text.decode(token_ids, ()))

    def stream(self, prompt: str | Sequence[Mapping[str, object]], **options: Any) -> Iterator[str]:
        """Yields text as it comes. The options are those of `generate`."""
        tokens = self.encode(prompt)
        before = () if self._layout.encoder else tokens
        return self._text.decode(self.generate(tokens, **options), before)

    def generate(
        self,
        token_ids: Iterable[int],
        max_tokens: int | None = None,
        stop: int | Collection[int] | None = None,
        *,
        temperature: float = 0,
        top_k: int = 0,
        top_p: float = 1,
        seed: int | None = None,
        source: object = None,
    ) -> Iterator[int]:
        """Yields token ids as they come. At a `temperature` of 0, each is the likeliest.

        It ends before a token of `stop`, by default the model's end tokens.

        A model with an encoder encodes `token_ids`. Or it encodes `source`, such as a spectrogram,
        and its decoder continues `token_ids`.
        """
        sampler = Sampler(temperature, top_k, top_p, seed)
        if max_tokens is not None and operator.index(max_tokens) < 0:
            raise ValueError(f"`max_tokens` must be 0 or more, but is {max_tokens}")
        tokens = [*map(operator.index, token_ids)]
        if not tokens or min(tokens) < 0:
            raise ValueError("the prompt must have at least one token, and no negative id")
        if source is not None and not self._layout.encoder:
            raise Error("the model has no encoder, so it takes no `source`")
        self._check_room(len(tokens))
        if source is None and self._layout.encoder:
            if self._layout.start_token is None:
                raise Error("the model's settings lack `decoder_start_token_id`")
            source, tokens = tokens, [self._layout.start_token]
        given = self._layout.end_tokens if stop is None else stop
        ends = {*map(operator.index, given if isinstance(given, Iterable) else [given])}
        return self._continue(tokens, source, sampler, ends, max_tokens)

    def _check_room(self, count: int) -> None:
        context = self._layout.context
        if context is not None and count > context:
            raise Error(
                f"{count} tokens do not fit the model's context of {context}; "
                "shorten the prompt, or ask for fewer tokens"
            )

    def _take_session(self) -> Session:
        try:
            return self._idle.pop()
        except IndexError:
            return Session(self._decoder)

    def _continue(
        self, tokens: list[int], source: object, sampler: Sampler, ends: set[int], most: int | None
    ) -> Iterator[int]:
        if most == 0:
            return
        started = time.perf_counter()
        session = self._take_session()
        try:
            if self._layout.encoder:
                session.encode(source)
            else:
                session.rewind_for(tokens)
            fresh = tokens[len(session) :]
            token = sampler.pick(session.advance(fresh))
            speed = self.speed = Speed(len(fresh), time.perf_counter() - started)
            while token not in ends:
                yield token
                if speed.decoded_tokens + 1 == most:
                    break
                started = time.perf_counter()
                self._check_room(len(session) + 1)
                token = sampler.pick(session.advance([token]))
                speed.decoded_tokens += 1
                speed.decoded_seconds += time.perf_counter() - started
        finally:
            self._idle.append(session)
