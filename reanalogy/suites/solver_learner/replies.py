"""Finding the marked part of a reply. A reply may be any text, so every search is linear."""

import re
import textwrap

MAX_CODE = 100_000  # characters

_FENCED = re.compile(r"```[\w+-]*[ \t]*\n(.*?)(?:```|\Z)", re.DOTALL)
_DEFINITION = re.compile(r"^(?:def solver\b|solver *=)", re.MULTILINE)


def marked(reply: str, label: str) -> list[str]:
    """What stands between START_`label` and END_`label`, in the order of the reply."""
    pieces = re.split(rf"START\\?_{label}", reply)[1:]  # Markdown may escape the underscore
    ended = (re.split(rf"END\\?_{label}", piece, maxsplit=1) for piece in pieces)
    blocks = [parts[0] for parts in ended if len(parts) == 2]
    # "...between START_X and END_X" only repeats the instruction.
    return [block for block in blocks if block.strip(" \"'`*") != "and"]


def read_code(reply: str) -> str | None:
    """The last code that defines `solver`: between the markers, else fenced, else bare."""
    reply = reply.replace("\r\n", "\n")
    blocks = ["\n".join(_FENCED.findall(block)) or block for block in marked(reply, "CODE")]
    for block in [*reversed(blocks), *reversed(_FENCED.findall(reply)), reply]:
        code = textwrap.dedent(_undecorated(block[: MAX_CODE + 1])).strip()
        if len(block) <= MAX_CODE and _DEFINITION.search(code):
            return code
    return None


def _undecorated(block: str) -> str:
    """Without what is left of the markers' own lines, as in **START_CODE** or # END_CODE."""
    lines = block.split("\n")
    for edge in (0, -1):
        if not lines[edge].strip(" \t*`#:\"'<>/"):
            lines[edge] = ""
    return "\n".join(lines)
