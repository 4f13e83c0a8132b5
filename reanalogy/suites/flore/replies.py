"""Reading a yes or no, a derivation or a grammar from whatever a model wrote."""

import re
import unicodedata

from reanalogy.suites.arrows import ARROW
from reanalogy.suites.flore.earley import ContextFree, Symbols
from reanalogy.suites.flore.grammar import START, Derivation, Production, Step, steps_from
from reanalogy.suites.flore.notation import Notation

MAX_CHARACTERS = 50_000  # of the end of a reply
MAX_LINE = 1_000
MAX_NONTERMINALS = 200

# Markdown, LaTeX and the other ways to write an arrow or the empty string.
RESPELLINGS = [
    (ARROW, "->"),
    (r"\\?(?:var)?[eE]psilon|\\lambda|λ", "ε"),
    (r"\\mid(?![a-z])|\\\|", "|"),
    (r"\\(?:text(?:tt|bf)?|math(?:tt|bf|rm)|boxed)|\\[][(),;\\ ]|\*\*|[`${}&]", ""),
    (r"[“”‘’]", '"'),
    (r"[^\S\n]+", " "),
]

_WORD = r"(?<![a-z])(yes|no)(?![a-z])"
_YES = ("yes", "可以生成", "能生成", "可以", "能", "是的", "是")
_CHINESE = "|".join([*(f"不{word}" for word in _YES[1:]), "否", *_YES[1:]])
# The "no" of "no rule applies" decides nothing.
_EITHER = rf"(?:(?!no (?!it|the|be)[a-z]){_WORD}|({_CHINESE})(?!\w))"
_UNDECIDED = re.compile(rf"{_WORD}\W{{0,3}}(?:or|/|或者?|还是)\W{{0,3}}{_WORD}", re.I)
# From the surest sign of a decision to the weakest. Of equally sure ones, the last counts.
_DECISIONS = [
    re.compile(pattern, re.I | re.M)
    for pattern in (
        rf"(?:conclusion|answer|结论|答案)(?: is|是|为)?\W{{0,8}}{_EITHER}"
        rf"|^[^\w\n]{{0,8}}{_EITHER}[^\w\n]{{0,8}}$",
        rf"\A\W{{0,8}}{_EITHER}",
        rf"{_WORD}(?![ -][a-z])|(不?能生成)",
    )
]
_IN_PROSE = re.compile(
    r"\b(?:grammar|string\S*(?: \S+)?) (?:can|does|is) ?(not|'t|n't)? (?:be )?deriv"
)

_FORM = r"[A-Za-zε][A-Za-zε ]{0,200}"
_RULE = rf"({_FORM})-> ?({_FORM})"
_TRIPLE = re.compile(rf"\( ?({_FORM}), ?{_RULE}, ?(\d{{1,4}}) ?\)")
_NUMBERED = re.compile(
    rf"\d[.):] ?({_FORM})\([^()\n]{{0,30}}?(?<![A-Za-zε])([A-Za-zε]+) ?-> ?({_FORM})\)"
)

_PRODUCTION = re.compile(
    r" ?(?:[-*•] |\d+[.)] ?)?([A-Z]\w{0,30}'{0,3}|<[\w -]{1,30}>) ?->(.*)", re.A
)
_REVISION = re.compile(r"\b(?:final|revis|correct|instead|simplif|better|wait)|最终|修正", re.I)
_COMMENT = re.compile(r"#.*|//.*| \([^()|]*\) ?$|[,;.。 ]$")


def read_decision(reply: str) -> bool | None:
    text = _UNDECIDED.sub("", _plain(reply))
    for pattern in _DECISIONS:
        if matches := list(pattern.finditer(text)):
            word = "".join(matches[-1].groups(""))
            return word.lower() in _YES
    if said := _IN_PROSE.findall(text):
        return not said[-1]
    return None


def read_derivation(reply: str, notation: Notation) -> Derivation:
    """The steps that the reply claims, right or wrong, from its last fresh start."""
    text = re.sub("['\"]", "", _plain(reply))
    steps = _triples(text, notation) or _numbered(text, notation)
    starts = [index for index, step in enumerate(steps) if step.form == START]
    return tuple(steps[max(starts, default=0) :])


def read_grammar(reply: str) -> ContextFree | None:
    """The productions of the last code block that has any, or else of the whole reply."""
    blocks = reply[-MAX_CHARACTERS:].split("```")[1::2]
    written = next(filter(None, map(_right_sides, [*reversed(blocks), reply])), None)
    if not written or len(written) > MAX_NONTERMINALS:
        return None
    names = "|".join(map(re.escape, sorted(written, key=len, reverse=True)))
    token = re.compile(rf"""({names})|"([^"]*)"|'([^']*)'|(\S)""")

    def symbols(right: str) -> Symbols:
        found: list[str] = []
        for name, *letters in token.findall(right):
            found += [name] if name else "".join(letters).replace("ε", "")
        return tuple(found)

    choices = {left: list(dict.fromkeys(map(symbols, rights))) for left, rights in written.items()}
    return ContextFree(START if START in choices else next(iter(choices)), choices)


def _plain(reply: str) -> str:
    # NFKC turns full-width punctuation, subscripts and the lunate epsilon into the usual ones.
    text = unicodedata.normalize("NFKC", reply[-MAX_CHARACTERS:])
    for pattern, spelling in RESPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text


def _triples(text: str, notation: Notation) -> list[Step]:
    """Steps such as `(aB, B -> b, 1)`, which give the form before the step."""
    read = notation.read
    return [
        Step(read(form), Production(read(left), read(right)), int(position))
        for form, left, right, position in _TRIPLE.findall(text)
    ]


def _numbered(text: str, notation: Notation) -> list[Step]:
    """Steps such as `3. ab (B -> b)`, which give the form after the step and no position."""
    steps = []
    form = START
    for match in _NUMBERED.findall(text):
        result, left, right = map(notation.read, match)
        production = Production(left, right)
        if production == (START, result):
            form = START
        fitting = (step for step in steps_from(form, (production,)) if step.result == result)
        steps.append(next(fitting, Step(form, production, -1)))  # no replay accepts -1
        form = result
    return steps


def _right_sides(text: str) -> dict[str, list[str]]:
    """The alternatives of each nonterminal. A line with two arrows is a derivation.

    A grammar that starts again after word of a revision replaces its draft.
    """
    written: dict[str, list[str]] = {}
    revising = False
    for line in re.sub(r"\n ?\|", " |", _plain(text)).splitlines():
        match = _PRODUCTION.fullmatch(line) if len(line) <= MAX_LINE else None
        if match and "->" not in (right := _COMMENT.sub("", match[2].strip())):
            if revising and match[1] == next(iter(written), None):
                written = {}
            written.setdefault(match[1], []).extend(right.split("|"))
            revising = False
        elif _REVISION.search(line):
            revising = True
    return written
