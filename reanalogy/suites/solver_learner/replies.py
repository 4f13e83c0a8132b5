"""Reading marked blocks and code from a reply. Every search takes linear time, on any text."""

import builtins
import re
import symtable
import textwrap
import warnings
from collections.abc import Iterator

from reanalogy.suites.answers import Claim, Weight, final_answer

MAX_CODE = 100_000  # characters

_FENCED = re.compile(r"```[\w+-]*[ \t]*\n(.*?)(?:```|\Z)", re.DOTALL)
_DEFINITION = re.compile(r"^(?:def solver\b|solver *=)", re.MULTILINE)
_MAX_BLOCKS = 20  # only the last ones are read


def marked(reply: str, label: str) -> Iterator[Claim]:
    """Yield each text between START_`label` and END_`label`, and None for an unclosed one."""
    opened = None
    for marker in re.finditer(rf"(START|END)\\?[_ ]{label}", reply):  # Markdown may escape the _
        if marker[1] == "START":
            opened = marker
        elif opened:
            block = reply[opened.end() : marker.start()]
            if block.strip(" \"'`*") != "and":  # which only repeats the instruction
                yield Claim(opened.start(), marker.end(), block)
            opened = None
    if opened:
        yield Claim(opened.start(), len(reply), None, Weight.ASIDE)


def read_code(reply: str) -> str | None:
    """Return the final `solver`, preceded by any other code block that defines a name it needs."""
    reply = reply.replace("\r\n", "\n")
    between = [
        claim._replace(value="\n".join(_FENCED.findall(claim.value)) or claim.value)
        for claim in marked(reply, "CODE")
        if claim.value
    ][-_MAX_BLOCKS:]
    fenced = [
        Claim(*block.span(), block[1], Weight.MENTION if between else Weight.CONCLUSION)
        for block in list(_FENCED.finditer(reply))[-_MAX_BLOCKS:]
        if not any(block.start() < other.end and other.start < block.end() for other in between)
    ]
    blocks = [claim._replace(value=_code(claim.value)) for claim in between + fenced]
    if not (solvers := [claim for claim in blocks if _DEFINITION.search(claim.value)]):
        bare = _code(reply)  # the reply may be nothing but code
        return bare if _DEFINITION.search(bare) and _names(bare)[0] else None
    if code := final_answer(reply, solvers):
        for other in sorted(blocks, reverse=True):
            if _names(other.value)[0] & _names(code)[1]:
                code = f"{other.value}\n\n{code}"
    return code


def _code(block: str) -> str:
    """Strip what remains of the markers' own lines, as in **START_CODE** or # END_CODE."""
    lines = block.split("\n") if len(block) <= MAX_CODE else [""]
    for edge in (0, -1):
        if re.fullmatch(r"[ \t*`#:\"'<>/]*(?:(?:START|END)_CODE)?", lines[edge]):
            lines[edge] = ""
    return textwrap.dedent("\n".join(lines)).strip()


def _names(code: str) -> tuple[set[str], set[str]]:
    """Return the globals that the code defines, and the undefined ones that it uses."""
    try:
        with warnings.catch_warnings(action="ignore"):
            scopes = [symtable.symtable(code, "<solver>", "exec")]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set(), set()
    defined = {symbol.get_name() for symbol in scopes[0].get_symbols() if symbol.is_local()}
    used: set[str] = set()
    for scope in scopes:  # it grows as nested scopes are found
        scopes += scope.get_children()
        used |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
    return defined, used - defined - vars(builtins).keys()
