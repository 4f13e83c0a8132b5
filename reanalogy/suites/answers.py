"""Choosing a reply's final answer, in the same way for every suite.

A task finds each place where a reply states an answer. The words around each place decide here
whether it is meant. The last conclusion counts, unless something after it gives a second reading.
"""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

MOST_CLAIMS = 200  # the last ones
_REACH = 160  # characters of context, to either side


class Weight(IntEnum):
    DENIED = 0  # as in "not 7"
    ASIDE = 1  # it may be about something else, so it can only cast doubt
    TENTATIVE = 2  # as in "if so, 7". It counts only if no later claim differs
    MENTION = 3  # in passing
    CONCLUSION = 4  # in the format that was asked for, or announced as the answer


class Claim(NamedTuple):
    """A stretch of a reply that states an answer. A dictionary may state just some parts of one."""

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
_RIVALS = _words(r"\A\W*(?:and|/)\W*\Z|(?:\A|[\n.,;])\W{0,6}(?:or\b(?! rather)|alternatively|或)")


def final_answer(text: str, claims: Iterable[Claim]) -> Any:
    """The value of the last conclusion. None if there is none, or if two readings are possible."""
    weighed = _weighed(text, sorted(claims, key=lambda claim: claim.start)[-MOST_CLAIMS:])
    if (at := _conclusion(weighed)) is None:
        return None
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


def lead_in(text: str, at: int) -> str:
    """The sentence up to a place. A line that ends in a colon leads into the next."""
    window = re.sub(r":\s+(?:```\w*\s*)?", ": ", text[max(at - _REACH, 0) : at])
    return _SENTENCE_END.split(window + "x")[-1][:-1]


def _weighed(text: str, claims: Sequence[Claim]) -> list[Claim]:
    found: list[Claim] = []
    for claim in claims:
        since = min(found[-1].end, claim.start) if found else 0
        weight, before = claim.weight, lead_in(text, claim.start)
        own = before[max(len(before) - (claim.start - since), 0) :]  # not an earlier claim's words
        after = text[claim.end : claim.end + _REACH]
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
            weight = (
                weight if found and _is_part(claim.value, found[-1].value) else Weight.CONCLUSION
            )
        found.append(claim._replace(weight=weight))
    return found


def _is_conditional(before: str) -> bool:
    """An announcement overrides most doubts, as in "after checking, the answer is"."""
    conditions = list(_CONDITION.finditer(before))
    if any(condition[0].lower() in ("if", "unless", "如果") for condition in conditions):
        return True
    return bool(conditions) and not _ANNOUNCEMENT.search(before, conditions[-1].end())


def _conclusion(claims: Sequence[Claim]) -> int | None:
    """The last one. Without any, the first claim that is meant, which the rest must agree with."""
    firm = [at for at, claim in enumerate(claims) if claim.weight is Weight.CONCLUSION]
    meant = (at for at, claim in enumerate(claims) if claim.weight >= Weight.TENTATIVE)
    return firm[-1] if firm else next(meant, None)


def _is_hedged(text: str, claims: Sequence[Claim], at: int) -> bool:
    """Whether it is offered as one of several, as in "7 or 8"."""
    claim = claims[at]
    if at and claims[at - 1].value != claim.value:
        between = text[claims[at - 1].end : claim.start][-_REACH:]
        if _RIVALS.search(between) and not _REVISION.search(between):
            return True
    return bool(_ALTERNATIVE.match(text, claim.end))


def _agree(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return all(one[key] == other[key] for key in one.keys() & other.keys())
    return one == other


def _is_part(one: Any, other: Any) -> bool:
    """Whether `one` may amend or continue `other`, rather than replace it."""
    return isinstance(one, dict) and isinstance(other, dict) and not one.keys() >= other.keys()
