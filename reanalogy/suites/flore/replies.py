"""Reading a yes or no, a derivation, or a context-free grammar from a model's reply."""

import re
from collections.abc import Iterator

from reanalogy.suites.answers import Claim, Weight, decisions, final_answer
from reanalogy.suites.flore.grammar import START, Derivation, Notation, Production, Step, steps_from
from reanalogy.suites.flore.verifier import ContextFree, Symbols
from reanalogy.suites.markup import plain

MAX_LINE = 1_000  # characters; a longer line holds no rule
MAX_NONTERMINALS = 200

_ENGLISH_WORD = r"\b(?=[a-z]{2})[a-e]*[f-z][a-z]*\b"  # the terminals are a to e
_DERIVE = r"(?:deriv|generat|produc)(?:e[sd]?|able)"
_NOT = r"(?P<no>(?:not|n't|never) ?)?"
_QUESTION = rf"(?:grammar|string)[^?\n]{{0,40}}{_DERIVE}[^?\n]{{0,40}}\?|derivable[:?]"

_FORM = rf"[A-Za-zε]{{1,200}}(?: (?!{_ENGLISH_WORD})[A-Za-zε]{{1,200}}){{0,200}}"
_TRIPLE = re.compile(
    rf"(?:\( ?|^|: )({_FORM}) ?[,:] ?({_FORM}) ?-> ?({_FORM}) ?[,:] ?"
    r"(?:at )?(?:pos(?:ition)?|index|位置)?[ :=]{0,3}(\d{1,4}) ?(?:\)|$)",
    re.MULTILINE,
)
_NUMBERED = re.compile(
    rf"\d[.):] ?({_FORM}) ?\([^()\n]{{0,30}}?(?<![A-Za-zε])([A-Za-zε]+) ?-> ?"
    rf"({_FORM})[^()\n]{{0,60}}\)"
)
_LIKE_A_STEP = re.compile(r"^(?:- )?(?:\(|(?:Step )?\d).{0,500}?->", re.MULTILINE)

_NAME = r"[A-Z]\w{0,30}'{0,3}|<[\w -]{1,30}>"
_RULE = re.compile(rf"(?:- |\d+[.)] ?)?({_NAME}|[A-Za-z]{{1,9}}) ?->((?:(?!->).)*)", re.ASCII)
_NEXT_RULE = re.compile(rf"[,;] ?(?=(?:{_NAME}) ?->)")
_EMPTY = re.compile(r"\b(?:[Ee]psilon|eps|(?:the )?empty(?: string)?)\b(?![\w ]*\))")
_COMMENT = re.compile(
    rf"""(<[\w -]+>|"[^"]*"|'[^']*')|(?:#|//|[ (:,–—-]*\(?[A-Z]?{_ENGLISH_WORD}|[ (]*[一-鿿]).*"""
)
_OPERATOR = re.compile(r"[][(){}*+?^]|\.\.")

Rules = dict[str, list[str] | None]  # each nonterminal's right sides; None if they use operators


def read_decision(reply: str, string: str = "") -> bool | None:
    """Return whether the reply says that the grammar derives `string`, or None if it is unclear."""
    text = plain(reply, boxes=True)
    statements = _statements(string)
    anywhere = "|".join(pattern.replace("?P<no>", "?:") for pattern in statements)
    claims = list(decisions(text, _QUESTION, anywhere))
    for pattern in statements:
        for said in re.finditer(pattern, text, re.IGNORECASE):
            claims.append(Claim(*said.span(), not said["no"], Weight.MENTION))
    return final_answer(text, claims)


def read_derivation(reply: str, notation: Notation) -> Derivation:
    """Return the steps of the reply's last attempt, or none if one of them can't be read."""
    text = re.sub("['\"]", "", plain(reply))
    attempts: list[list[Claim]] = []
    for claim in list(_triples(text, notation)) or _numbered(text, notation):
        earlier = [each.value for each in attempts[-1]] if attempts else []
        if not earlier or claim.value.form == START:
            attempts.append([claim])
        elif claim.value.form == earlier[-1].result or claim.value not in earlier:  # not a quote
            attempts[-1].append(claim)
    claims: list[Claim] = []
    for attempt in attempts:
        steps = tuple(claim.value for claim in attempt)
        if not (claims and claims[-1].value[: len(steps)] == steps):
            claims.append(Claim(attempt[0].start, attempt[-1].end, steps))
    if attempts and _skips_a_line(text, attempts[-1]):
        return ()
    return final_answer(text, claims) or ()


def _statements(string: str) -> list[str]:
    """Return patterns for a sentence that says whether `string`, and no other, is derived."""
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
    """Yield steps such as `(aB, B -> b, 1)`, which give the form before the step."""
    for match in _TRIPLE.finditer(text):
        form, left, right = map(notation.read, match.groups()[:3])
        yield Claim(*match.span(), Step(form, Production(left, right), int(match[4])))


def _numbered(text: str, notation: Notation) -> Iterator[Claim]:
    """Yield steps such as `3. ab (B -> b)`, which give the form after the step and no position."""
    form = START
    for match in _NUMBERED.finditer(text):
        result, left, right = map(notation.read, match.groups())
        production = Production(left, right)
        if production == (START, result):
            form = START
        fitting = (step for step in steps_from(form, (production,)) if step.result == result)
        yield Claim(*match.span(), next(fitting, Step(form, production, -1)))  # -1 never replays
        form = result


def _skips_a_line(text: str, attempt: list[Claim]) -> bool:
    """Return whether the attempt's paragraph has a line that looks like a step but is unread."""
    start = text.rfind("\n", 0, attempt[0].start) + 1
    end = (text + "\n\n").index("\n\n", attempt[-1].end)
    return len(_LIKE_A_STEP.findall(text, start, end)) > len(attempt)


def read_grammar(reply: str) -> ContextFree | None:
    """Return the final grammar, or None if it is unclear or uses operators such as `+`."""
    text = re.sub(r"(?<!\n)\n+ ?\|", " |", plain(reply))
    claims: list[Claim] = []
    for block in _blocks(text):
        earlier = claims[-1].value if claims else {}
        if earlier and not block.value.keys() & earlier.keys():  # it continues after a remark
            claims[-1] = claims[-1]._replace(end=block.end, value=earlier | block.value)
        elif not _is_commentary(block, earlier, text):
            claims.append(block)
    # As tuples, since `final_answer` would merge a later dictionary into an earlier one.
    claims = [claim._replace(value=tuple(claim.value.items())) for claim in claims]
    written = dict(final_answer(text, claims) or ())
    if not written or len(written) > MAX_NONTERMINALS or None in written.values():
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


def _blocks(text: str) -> Iterator[Claim]:
    """Yield the rules of each code block, and each run of rules outside one."""
    rules: Rules = {}
    start = end = 0
    fenced = False
    for line in re.finditer(".+", text + "\n```"):  # the added fence ends the last block
        parts = _NEXT_RULE.split(line[0]) if len(line[0]) <= MAX_LINE else []
        found = list(filter(None, map(_RULE.fullmatch, parts)))
        if found:
            start, end = start if rules else line.start(), line.end()
            for rule in found:
                _add_rule(rules, *rule.groups())
        is_fence = line[0].startswith("```")
        if rules and (is_fence or not (found or fenced or line[0].startswith(("#", "//")))):
            yield Claim(start, end, rules, Weight.CONCLUSION if fenced else Weight.MENTION)
            rules = {}
        fenced ^= is_fence


def _add_rule(rules: Rules, left: str, right: str) -> None:
    right = _COMMENT.sub(lambda m: m[1] or "", _EMPTY.sub("ε", right)).strip(",;.。 ")
    earlier = rules.get(left, [])
    if earlier is None or _OPERATOR.search(right) or not re.fullmatch(_NAME, left):
        rules[left] = None
    else:
        rules[left] = earlier + [side.strip() for side in right.split("|")]


def _is_commentary(block: Claim, earlier: Rules, text: str) -> bool:
    """Return whether the block only repeats earlier rules, with a remark on each."""
    lines = filter(None, text[block.start : block.end].split("\n"))
    is_remarks = block.weight is Weight.MENTION and all(re.search(_ENGLISH_WORD, x) for x in lines)
    return is_remarks and all(
        sides and set(sides) <= set(earlier.get(left) or ()) for left, sides in block.value.items()
    )
