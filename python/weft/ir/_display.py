"""How a notebook shows a module: as highlighted text, or as a drawing by Graphviz."""

import functools
import html
import re
import shutil
import subprocess

# Past these, a browser or Graphviz would keep the notebook waiting.
_MOST_LINES = 2000
_MOST_COLUMNS = 400
_MOST_STATEMENTS_OF_DOT = 2000
_MOST_SECONDS = 10

_TOKEN = re.compile(
    r"""
    (?P<string>"(?:\\.|[^"\\\n])*"?)
  | (?P<symbol>[@$^\#](?:\w+|`(?:\\.|[^`\\\n])*`?))
  | `(?:\\.|[^`\\\n])*`?
  | (?P<type>(?:bool|[iu](?:8|16|32|64)|b?f16|f32|f64|index)(?:x\d+)?\b)
  | (?P<number>(?:\d+(?:\.\d+)?(?:e[-+]?\d+)?|true|false|inf|nan)\b)
  | (?P<keyword>(?:alloc|assert|branch|cfg|const|dataflow|else|extern|for|free|func|goto|if|impure
      |in|kernel|let|match_cast|mut|output|parallel|prefetch|realize|reduce|return|unrolled
      |vectorized|view|where|while|with)\b)
  | (?P<call>\w+(?=\())
  | \w+
  | [<>&]
    """,
    re.VERBOSE,
)
# These read on a light page and on a dark one.
_COLORS = {
    "string": "#c0562f",
    "symbol": "#b07d12",
    "type": "#1a9188",
    "number": "#3f9142",
    "keyword": "#a550d6",
    "call": "#3a7fd5",
}


def _paint(token: re.Match[str]) -> str:
    text = html.escape(token[0])
    if token.lastgroup is None:
        return text
    return f'<span style="color:{_COLORS[token.lastgroup]}">{text}</span>'


def highlighted(text: str) -> str:
    """HTML for the start of a module's text."""
    lines = text.rstrip("\n").split("\n", _MOST_LINES)
    shown = [
        line if len(line) <= _MOST_COLUMNS else line[:_MOST_COLUMNS] + " …"
        for line in lines[:_MOST_LINES]
    ]
    body = _TOKEN.sub(_paint, "\n".join(shown))
    if len(lines) > _MOST_LINES:
        more = lines[-1].count("\n") + 1
        body += f"\n… and {more:,} more lines, which print(module) shows"
    return f'<pre style="max-height:40em;overflow:auto">{body}</pre>'


class Drawing:
    """A module's graph, which `Module.draw` gives. A notebook shows it if Graphviz is installed."""

    __module__ = "weft.ir"

    def __init__(self, dot: str) -> None:
        self.dot = dot
        """The graph in Graphviz's language."""

    def __repr__(self) -> str:
        return "<Drawing>"

    @functools.cached_property
    def _bundle(self) -> dict[str, str]:
        program = shutil.which("dot")
        if program is None:
            return {"text/plain": "To see the graph, install Graphviz, which has the program dot."}
        advice = "Write its `dot` to a file for Graphviz."
        if self.dot.count("\n") > _MOST_STATEMENTS_OF_DOT:
            return {"text/plain": f"The graph is too large to show. {advice}"}
        try:
            drawn = subprocess.run(
                [program, "-Tsvg"],
                input=self.dot,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_MOST_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return {"text/plain": f"The graph takes too long to lay out. {advice}"}
        if drawn.returncode != 0:
            return {"text/plain": f"Graphviz failed: {drawn.stderr}"}
        return {"image/svg+xml": drawn.stdout}

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return dict(self._bundle)
