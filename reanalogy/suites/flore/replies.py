"""Reading a yes or no, or a derivation, from whatever a model wrote."""

import re
from collections.abc import Iterator

from reanalogy.suites.answers import Claim, Weight, final_answer
from reanalogy.suites.decisions import decisions
from reanalogy.suites.flore.grammar import START, Derivation, Production, Step, steps_from
from reanalogy.suites.flore.grammar_replies import ENGLISH_WORD
from reanalogy.suites.flore.notation import Notation
from reanalogy.suites.markup import plain

_DERIVE = r"(?:deriv|generat|produc)(?:e[sd]?|able)"
_NOT = r"(?P<no>(?:not|n't|never) ?)?"
_QUESTION = rf"(?:grammar|string)[^?\n]{{0,40}}{_DERIVE}[^?\n]{{0,40}}\?|derivable[:?]"

_FORM = rf"[A-Za-zε]{{1,200}}(?: (?!{ENGLISH_WORD})[A-Za-zε]{{1,200}}){{0,200}}"
_RULE = rf"({_FORM}) ?-> ?({_FORM})"
_TRIPLE = re.compile(
    rf"(?:\( ?|^|: )({_FORM}) ?[,:] ?{_RULE} ?[,:] ?"
    r"(?:at )?(?:pos(?:ition)?|index|位置)?[ :=]{0,3}(\d{1,4}) ?(?:\)|$)",
    re.MULTILINE,
)
_NUMBERED = re.compile(
    rf"\d[.):] ?({_FORM}) ?\([^()\n]{{0,30}}?(?<![A-Za-zε])([A-Za-zε]+) ?-> ?"
    rf"({_FORM})[^()\n]{{0,60}}\)"
)
_LIKE_A_STEP = re.compile(r"^(?:- )?(?:\(|(?:Step )?\d).{0,500}?->", re.MULTILINE)


def read_decision(reply: str, string: str = "") -> bool | None:
    """Whether the reply says that the grammar derives `string`."""
    text = plain(reply, boxes=True)
    statements = _statements(string)
    anywhere = "|".join(pattern.replace("?P<no>", "?:") for pattern in statements)
    claims = list(decisions(text, _QUESTION, anywhere))
    for pattern in statements:
        for said in re.finditer(pattern, text, re.IGNORECASE):
            claims.append(Claim(*said.span(), not said["no"], Weight.MENTION))
    return final_answer(text, claims)


def read_derivation(reply: str, notation: Notation) -> Derivation:
    """The steps of the reply's last attempt, right or wrong. Empty if a step can't be read."""
    text = re.sub("['\"]", "", plain(reply))
    attempts: list[list[Claim]] = []
    for claim in list(_triples(text, notation)) or _numbered(text, notation):
        if not attempts or claim.value.form == START:
            attempts.append([claim])
        elif not _is_quoted(claim.value, [earlier.value for earlier in attempts[-1]]):
            attempts[-1].append(claim)
    claims: list[Claim] = []
    for attempt in attempts:
        steps = tuple(claim.value for claim in attempt)
        if not (claims and claims[-1].value[: len(steps)] == steps):
            claims.append(Claim(attempt[0].start, attempt[-1].end, steps))
    if claims and _skips_a_line(text, attempts[-1]):
        return ()
    return final_answer(text, claims) or ()


def _statements(string: str) -> list[str]:
    """The ways to say it in a sentence. What the grammar derives besides is another matter."""
    named = rf"[\"']?(?-i:{re.escape(string) or '(?!)'})[\"']?(?![A-Za-z])"
    it = rf"(?:(?:the|this|that) (?:given |target )?string\b(?: {named})?|{named}|\bit\b)"
    modal = r"(?:(?:ca|can|does|do|is|will|could) ?)?"
    return [
        rf"(?:the |this )?(?:given )?(?:grammar|we) {modal}{_NOT}(?:indeed )?{_DERIVE} {it}"
        r"(?! (?:only )?if)",
        rf"{it} {modal}{_NOT}(?:be )?(?:indeed )?(?:deriv|generat)(?:ed|able)\b(?! (?:only )?if)",
        r"(?P<no>no) (?:valid |such )?derivation (?:exists|is possible)",
        r"[该这此]?个?文法(?:是)?(?P<no>不|无法|没法)?(?:能够?|可以)?(?:生成|推导出|产生)"
        rf" ?(?:[该这此]?个?(?:目标)?字符串|{named})",
    ]


def _triples(text: str, notation: Notation) -> Iterator[Claim]:
    """Steps such as `(aB, B -> b, 1)`, which give the form before the step."""
    for match in _TRIPLE.finditer(text):
        form, left, right = map(notation.read, match.groups()[:3])
        yield Claim(*match.span(), Step(form, Production(left, right), int(match[4])))


def _numbered(text: str, notation: Notation) -> Iterator[Claim]:
    """Steps such as `3. ab (B -> b)`, which give the form after the step and no position."""
    form = START
    for match in _NUMBERED.finditer(text):
        result, left, right = map(notation.read, match.groups())
        production = Production(left, right)
        if production == (START, result):
            form = START
        fitting = (step for step in steps_from(form, (production,)) if step.result == result)
        yield Claim(*match.span(), next(fitting, Step(form, production, -1)))  # no replay takes -1
        form = result


def _is_quoted(step: Step, attempt: list[Step]) -> bool:
    """An explanation may name an earlier step again."""
    return step.form != attempt[-1].result and step in attempt


def _skips_a_line(text: str, attempt: list[Claim]) -> bool:
    """Whether the paragraph of the steps has a line like theirs that wasn't read as one."""
    start = text.rfind("\n", 0, attempt[0].start) + 1
    end = (text + "\n\n").index("\n\n", attempt[-1].end)
    return len(_LIKE_A_STEP.findall(text, start, end)) > len(attempt)
