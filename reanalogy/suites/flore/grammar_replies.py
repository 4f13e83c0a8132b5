"""Reading a context-free grammar from whatever a model wrote."""

import re
from collections.abc import Iterator

from reanalogy.suites.answers import Claim, Weight, final_answer
from reanalogy.suites.flore.earley import ContextFree, Symbols
from reanalogy.suites.flore.grammar import START
from reanalogy.suites.markup import plain

MAX_LINE = 1_000
MAX_NONTERMINALS = 200

ENGLISH_WORD = r"\b(?=[a-z]{2})[a-e]*[f-z][a-z]*\b"  # the terminals are a to e

_NAME = r"[A-Z]\w{0,30}'{0,3}|<[\w -]{1,30}>"
_RULE = re.compile(rf"(?:- |\d+[.)] ?)?({_NAME}|[A-Za-z]{{1,9}}) ?->((?:(?!->).)*)", re.ASCII)
_NEXT_RULE = re.compile(rf"[,;] ?(?=(?:{_NAME}) ?->)")
_EMPTY = re.compile(r"\b(?:[Ee]psilon|eps|(?:the )?empty(?: string)?)\b(?![\w ]*\))")
_COMMENT = re.compile(
    rf"""(<[\w -]+>|"[^"]*"|'[^']*')|(?:#|//|[ (:,–—-]*\(?[A-Z]?{ENGLISH_WORD}|[ (]*[一-鿿]).*"""
)
_OPERATOR = re.compile(r"[][(){}*+?^]|\.\.")

Rules = dict[str, list[str] | None]  # the right sides of each name; None if they are no plain ones


def read_grammar(reply: str) -> ContextFree | None:
    """None if there is no one grammar, or if it needs operators such as `+` and `*`."""
    text = re.sub(r"(?<!\n)\n+ ?\|", " |", plain(reply))
    claims: list[Claim] = []
    for block in _blocks(text):
        earlier = claims[-1].value if claims else {}
        if earlier and not block.value.keys() & earlier.keys():  # it goes on after a remark
            claims[-1] = claims[-1]._replace(end=block.end, value=earlier | block.value)
        elif not _is_quoted(block, earlier, text):
            claims.append(block)
    # As tuples, so that a later grammar is a rival to an earlier one, and no amendment.
    written = dict(
        final_answer(text, [c._replace(value=tuple(c.value.items())) for c in claims]) or ()
    )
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
    """Each code block's rules, and each run of rules outside one. Two arrows are a derivation."""
    rules: Rules = {}
    start = end = 0
    fenced = False
    for line in re.finditer(".+", text):
        parts = _NEXT_RULE.split(line[0]) if len(line[0]) <= MAX_LINE else []
        found = list(filter(None, map(_RULE.fullmatch, parts)))
        if found:
            start, end = start if rules else line.start(), line.end()
            for rule in found:
                _add(rules, *rule.groups())
        is_fence = line[0].startswith("```")
        if rules and (is_fence or not (found or fenced or line[0].startswith(("#", "//")))):
            yield Claim(start, end, rules, Weight.CONCLUSION if fenced else Weight.MENTION)
            rules = {}
        fenced ^= is_fence
    if rules:
        yield Claim(start, end, rules, Weight.CONCLUSION if fenced else Weight.MENTION)


def _add(rules: Rules, left: str, right: str) -> None:
    right = _COMMENT.sub(lambda m: m[1] or "", _EMPTY.sub("ε", right)).strip(",;.。 ")
    earlier = rules.get(left, [])
    if earlier is None or _OPERATOR.search(right) or not re.fullmatch(_NAME, left):
        rules[left] = None
    else:
        rules[left] = earlier + [side.strip() for side in right.split("|")]


def _is_quoted(block: Claim, earlier: Rules, text: str) -> bool:
    """An explanation names some of the rules again, with a remark on each."""
    lines = filter(None, text[block.start : block.end].split("\n"))
    is_remarks = block.weight is Weight.MENTION and all(re.search(ENGLISH_WORD, x) for x in lines)
    return is_remarks and all(
        sides and set(sides) <= set(earlier.get(left) or ()) for left, sides in block.value.items()
    )
