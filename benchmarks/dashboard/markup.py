"""Builds HTML and SVG. Every string is escaped unless it was built here."""

import html
from collections.abc import Iterable
from typing import TypeAlias


class Markup(str):
    """Text that is already HTML."""


Content: TypeAlias = str | Iterable["Content"] | None


def join(content: Content) -> Markup:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        return Markup(html.escape(content))
    return Markup("".join(join(part) for part in content or ()))


def tag(selector: str, *content: Content, **attributes: str | float) -> Markup:
    """The selector is a literal, such as "td" or "td.number.muted"."""
    name, *classes = selector.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    written = "".join(f' {key}="{html.escape(str(value))}"' for key, value in attributes.items())
    return Markup(f"<{name}{written}>{join(content)}</{name}>")


def table(headings: Iterable[str], rows: Content) -> Markup:
    """A heading that starts with ">" is aligned to the right."""
    cells = [tag("th.number", h[1:]) if h.startswith(">") else tag("th", h) for h in headings]
    return tag("table", tag("thead", tag("tr", cells)), tag("tbody", rows))
