"""Choosing a reply's final answer, in the same way for every suite.

A task finds each claim: a span of the reply that states an answer. The words around a claim decide
its weight. The last conclusion counts, unless something after it makes the reply ambiguous.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

MAX_CLAIMS = 200  # only the last ones are read
_WINDOW = 160  # characters of context, on either side of a claim


class Weight(IntEnum):
    DENIED = 0  # as in "not 7"
    ASIDE = 1  # it may be about something else, so it can only make a reply ambiguous
    TENTATIVE = 2  # as in "if so, 7". It counts only if no later claim differs
    MENTION = 3  # in passing
    CONCLUSION = 4  # in the format that was asked for, or announced as the answer


class Claim(NamedTuple):
    """A span of a reply that states an answer. A dictionary may hold only some of its keys."""

    start: int
    end: int
    value: Any  # None if it can't be read for sure
    weight: Weight = Weight.CONCLUSION


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_SENTENCE_END = re.compile(r"[.!?;。](?=\s)|(?<!:)\n(?=\s*\S)|。")
_LINK = r"(?:(?:it|is|be|say|the|an?|answer|order|as)\b|(?<=: )[a-z ]{1,15}:|[^\w,.;-]){0,24}$"
_DENIAL = _words(rf"(?:\b(?:(?<!or )not|never|instead of|rather than|unlike)\b|n't|而不是){_LINK}")
_REJECTION = _words(r"[^\w\n]{0,4}(?:is|was|would be) (?:wrong|incorrect|not (?:right|correct))")
_PROVISO = _words(r"[^\w\n.]{0,4}(?:would|could|might|(?:only )?if)\b")
_QUESTION = _words(r"[^\w\n.]{0,4}[?吗]")
_UNCERTAINTY = _words(r"\b(?:whether|(?:not sure|unsure|unclear|tell|know|check|see) if)\b|是否")
_CONDITION = _words(
    r"\b(?:if|unless|suppos|assum|example|e\.g|might|maybe|perhaps|would (?:be|give|have)"
    r"|at first|initially|originally|draft|wrong|incorrect|check|verif)|如果|假设|例如"
)
_ANNOUNCEMENT = _words(
    r"\b(?:answer|conclu|verdict|final|therefore|thus|hence|so\b|corrected|correction|revised"
    r"|better|simplif|try again)|结论|答案|因此|所以|综上|最终"
)
_REVISION = _words(
    r"(?:^|[.!?,\n])[^\w\n]{0,4}(?:(?:but|no|hmm+|oh),? )?"
    r"(?:wait|oops|actually|correction|hold on|sorry|on (?:reflection|second thought)|scratch)\b"
    r"|\b(?:I was wrong|I made an? (?:mistake|error)|my mistake|I take (?:that|it) back|or rather"
    r"|th(?:at|is)(?:'s| is| was) (?:wrong|incorrect|not (?:right|correct)))|更正|修正|等等|不对"
)
_ALTERNATIVE = _words(
    r"[^\w]{0,6}(?:or\b|alternatively|或|还是)(?! rather|,? equivalently|.{1,20} in (?:dec|base))"
)
_BETWEEN_OPTIONS = _words(
    r"\A\W*(?:and|/)\W*\Z|(?:\A|[\n.,;])\W{0,6}(?:or\b(?! rather)|alternatively|或)"
)

_YES = ("yes", "是的", "是", "可以", "能")
_NO = ("no", "不是", "不可以", "不能", "否")
# The "no" of "no rule applies" decides nothing.
_YES_OR_NO = _words(
    r"⟦? ?[\"']?(?:(?<![a-z])(yes(?![a-z])"
    r"|no(?![a-z]|[ -](?!(?:it|the|because|since|or|we|I)\b)\w))"
    rf"|(?:(?<!\w)|(?<=答案[是为]))({'|'.join([*_NO[1:], *_YES[1:]])})(?!\w))[\"']?\.? ?⟧?"
)
_LABEL = (
    r"answer|conclu(?:de|sion)|verdict|correction|reply|response|so|therefore|thus|hence"
    r"|结论|答案|更正|因此|所以"
)
_QUOTED_LABEL = re.compile(r'\w[^\n"]{0,4}["\'「]\w+: ?$')  # as in: I must end with "Answer: Yes"
_COUNTERFACTUAL = _words(r"\bwould\b")
_DECISION_END = re.compile(r"[.!。]|\n|$| ?\(")


def final_answer(text: str, claims: Iterable[Claim]) -> Any:
    """Return the value of the last conclusion, or None if there is none or it is ambiguous."""
    weighed = _weighed(text, sorted(claims, key=lambda claim: claim.start)[-MAX_CLAIMS:])
    conclusions = [at for at, claim in enumerate(weighed) if claim.weight is Weight.CONCLUSION]
    asserted = [at for at, claim in enumerate(weighed) if claim.weight >= Weight.TENTATIVE]
    if not asserted:
        return None
    at = conclusions[-1] if conclusions else asserted[0]  # later claims must agree with it
    answer = weighed[at].value
    affirmed = max(claim.end for claim in weighed[at:] if claim.weight is not Weight.DENIED)
    if _is_hedged(text, weighed, at) or _REVISION.search(text, affirmed):
        return None
    for later in weighed[at + 1 :]:
        if _agree(answer, later.value) == (later.weight is Weight.DENIED):
            return None
        if isinstance(answer, dict) and later.weight is Weight.MENTION:
            answer = answer | later.value
    return answer


def final_entries(text: str, entries: Iterable[Claim], size: int, breaks: str = "") -> Any:
    """Return the final answer that is a dictionary of `size` keys, or None.

    Each of `entries` holds one key. An answer ends where a key repeats, or at a character in
    `breaks`. One with too few keys is only a mention.
    """
    claims: list[Claim] = []
    for entry in entries:
        start, value = entry.start, entry.value
        is_new_key = claims and not value.keys() & claims[-1].value.keys()
        if is_new_key and not set(breaks) & set(text[claims[-1].end : start]):
            last = claims.pop()
            start, value = last.start, last.value | value
        weight = Weight.MENTION if len(value) < size else Weight.CONCLUSION
        claims.append(Claim(start, entry.end, value, weight))
    return final_answer(text, claims)


def decisions(text: str, label: str, restatement: str = "(?!)") -> Iterator[Claim]:
    """Yield each yes or no, in English or Chinese, as a claim of True or False.

    `text` comes from `plain(reply, boxes=True)`. A word is a conclusion if it is boxed, opens the
    reply, has a line to itself, follows the pattern `label`, or precedes the pattern `restatement`.
    """
    labelled = _words(rf"(?:(?:{_LABEL})(?: is|是|为)?|{label})[^\w?]{{0,8}}$")
    restates = _words(rf"[^\w\n]{{0,4}}(?:{restatement})")
    for word in list(_YES_OR_NO.finditer(text))[-MAX_CLAIMS:]:
        start = word.start() + word[0].startswith(" ")
        end = word.start() + len(word[0].rstrip(". "))
        earlier, before = text[max(start - 200, 0) : start], lead_in(text, start)
        stands_alone = not re.search(r"\w", before) and not re.search(r"\?\W*$", earlier)
        is_conclusion = (
            "⟦" in word[0]
            or not re.search(r"\w", earlier)
            or labelled.search(earlier)
            or restates.match(text, end)
            or (stands_alone and re.search(r"\n\W*$", earlier) and _DECISION_END.match(text, end))
        )
        sentence = before + _DECISION_END.split(text[start : start + 200], maxsplit=1)[0]
        if _QUOTED_LABEL.search(earlier) and re.search(r"\w", text[end:]):
            is_conclusion = False
        elif not is_conclusion and _COUNTERFACTUAL.search(sentence):
            continue
        value = (word[1] or word[2]).lower() in _YES
        yield Claim(start, end, value, Weight.CONCLUSION if is_conclusion else Weight.ASIDE)


def lead_in(text: str, at: int) -> str:
    """Return the sentence up to the index `at`. A line that ends in a colon joins the next."""
    window = re.sub(r":\s+(?:```\w*\s*)?", ": ", text[max(at - _WINDOW, 0) : at])
    return _SENTENCE_END.split(window + "x")[-1][:-1]


def _weighed(text: str, claims: Sequence[Claim]) -> list[Claim]:
    """Return the claims, each with the weight that the words around it give it."""
    found: list[Claim] = []
    for claim in claims:
        since = min(found[-1].end, claim.start) if found else 0
        weight, before = claim.weight, lead_in(text, claim.start)
        own = before[max(len(before) - (claim.start - since), 0) :]  # not an earlier claim's words
        after = text[claim.end : claim.end + _WINDOW]
        revises = bool(_REVISION.search(text, since, claim.start))
        if denial := _DENIAL.search(own) or _REJECTION.match(after):
            # What follows a colon may as well be the replacement of what is denied.
            weight = Weight.ASIDE if ":" in denial[0] else Weight.DENIED
        elif _UNCERTAINTY.search(own) or _QUESTION.match(after):
            if weight is Weight.MENTION and not revises:
                continue
            weight = Weight.ASIDE
        elif _is_conditional(own) or _PROVISO.match(after):
            weight = min(weight, Weight.TENTATIVE)
        elif weight is Weight.MENTION and (revises or _ANNOUNCEMENT.search(own)):
            amends = found and _amends(claim.value, found[-1].value)
            weight = Weight.MENTION if amends else Weight.CONCLUSION
        found.append(claim._replace(weight=weight))
    return found


def _is_conditional(before: str) -> bool:
    """Return whether `before` sets a condition. "After checking, the answer is" sets none."""
    conditions = list(_CONDITION.finditer(before))
    if any(condition[0].lower() in ("if", "unless", "如果") for condition in conditions):
        return True
    return bool(conditions) and not _ANNOUNCEMENT.search(before, conditions[-1].end())


def _is_hedged(text: str, claims: Sequence[Claim], at: int) -> bool:
    """Return whether the claim at this index is one of several options, as in "7 or 8"."""
    claim = claims[at]
    if at and claims[at - 1].value != claim.value:
        between = text[claims[at - 1].end : claim.start][-_WINDOW:]
        if _BETWEEN_OPTIONS.search(between) and not _REVISION.search(between):
            return True
    return bool(_ALTERNATIVE.match(text, claim.end))


def _agree(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return all(one[key] == other[key] for key in one.keys() & other.keys())
    return one == other


def _amends(one: Any, other: Any) -> bool:
    """Return whether `one` lacks keys of `other`, and so can't replace it."""
    return isinstance(one, dict) and isinstance(other, dict) and not one.keys() >= other.keys()
