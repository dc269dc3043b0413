"""Reads typed values out of JSON, and says where a wrong one is."""

import dataclasses
import datetime
import json
from typing import NoReturn

# Within these, no quotient of two figures overflows.
SMALLEST = 1e-30
LARGEST = 1e30


class InputError(Exception):
    """A fault in a result file. The message is one line, for the user."""


@dataclasses.dataclass(frozen=True)
class Field:
    """A JSON value and its place in the file. A missing member reads as null."""

    value: object
    place: str = ""

    def refuse(self, wanted: str) -> NoReturn:
        found = "missing or null" if self.value is None else json.dumps(self.value)
        found = found if len(found) <= 40 else f"{found[:40]}..."
        raise InputError(f"{self.place or 'the top level'} must be {wanted}, but is {found}")

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, name: str) -> "Field":
        if not isinstance(self.value, dict):
            self.refuse("an object")
        step = f".{name}" if name.isidentifier() else f"[{json.dumps(name)}]"
        return Field(self.value.get(name), (self.place + step).removeprefix("."))

    def members(self) -> dict[str, "Field"]:
        if not isinstance(self.value, dict):
            self.refuse("an object")
        return {name: self[name] for name in self.value}

    def elements(self) -> list["Field"]:
        if not isinstance(self.value, list):
            self.refuse("a list")
        return [Field(value, f"{self.place}[{i}]") for i, value in enumerate(self.value)]

    def text(self) -> str:
        if not isinstance(self.value, str):
            self.refuse("a string")
        return self.value

    def optional_text(self) -> str | None:
        return self.text() if self else None

    def number(self, least: float = -LARGEST, wanted: str = "a finite number") -> float:
        value = self.value
        if isinstance(value, bool) or not isinstance(value, int | float):
            self.refuse(wanted)
        if not least <= value <= LARGEST:
            self.refuse(wanted)
        return float(value)

    def time(self) -> float:
        return self.number(SMALLEST, "a positive, finite number")

    def count(self) -> int:
        number = self.number(1, "a positive integer")
        if not number.is_integer():
            self.refuse("a positive integer")
        return int(number)

    def date(self) -> datetime.datetime:
        """In UTC, which a date with no zone is taken to be."""
        try:
            date = datetime.datetime.fromisoformat(self.text())
            return date.replace(tzinfo=date.tzinfo or datetime.UTC).astimezone(datetime.UTC)
        except (ValueError, OverflowError):
            self.refuse("an ISO 8601 date")
