"""Where a reply says yes or no, in English or in Chinese."""

import re
from collections.abc import Iterator

from reanalogy.suites.answers import MOST_CLAIMS, Claim, Weight, lead_in

_YES = ("yes", "是的", "是", "可以", "能")
_NO = ("no", "不是", "不可以", "不能", "否")
# The "no" of "no rule applies" decides nothing.
_WORD = re.compile(
    r"⟦? ?[\"']?(?:(?<![a-z])(yes(?![a-z])"
    r"|no(?![a-z]|[ -](?!(?:it|the|because|since|or|we|I)\b)\w))"
    rf"|(?:(?<!\w)|(?<=答案[是为]))({'|'.join([*_NO[1:], *_YES[1:]])})(?!\w))[\"']?\.? ?⟧?",
    re.IGNORECASE,
)
_LABEL = (
    r"answer|conclu(?:de|sion)|verdict|correction|reply|response|so|therefore|thus|hence"
    r"|结论|答案|更正|因此|所以"
)
_QUOTED_LABEL = re.compile(r'\w[^\n"]{0,4}["\'「]\w+: ?$')  # as in: I must end with "Answer: Yes"
_COUNTERFACTUAL = re.compile(r"\bwould\b", re.IGNORECASE)
_SENTENCE_ENDS = re.compile(r"[.!。]|\n|$| ?\(")


def decisions(text: str, label: str, restatement: str = "(?!)") -> Iterator[Claim]:
    """Each yes or no in plain text with boxes, as True or False.

    It is a conclusion if it is boxed, labelled, opens the reply, has a line to itself, or leads
    into `restatement`. `label` is a pattern for the task's own question, or for its own label.
    """
    labelled = re.compile(rf"(?:(?:{_LABEL})(?: is|是|为)?|{label})[^\w?]{{0,8}}$", re.IGNORECASE)
    restates = re.compile(rf"[^\w\n]{{0,4}}(?:{restatement})", re.IGNORECASE)
    for word in list(_WORD.finditer(text))[-MOST_CLAIMS:]:
        start, end = (
            word.start() + word[0].startswith(" "),
            word.start() + len(word[0].rstrip(". ")),
        )
        earlier = text[max(start - 200, 0) : start]
        answers_another = bool(re.search(r"\?\W*$", earlier))
        stands_alone = not re.search(r"\w", lead_in(text, start)) and not answers_another
        is_conclusion = (
            "⟦" in word[0]
            or not re.search(r"\w", earlier)
            or labelled.search(earlier)
            or restates.match(text, end)
            or (stands_alone and re.search(r"\n\W*$", earlier) and _SENTENCE_ENDS.match(text, end))
        )
        if _QUOTED_LABEL.search(earlier) and re.search(r"\w", text[end:]):
            is_conclusion = False
        elif not is_conclusion and _COUNTERFACTUAL.search(_sentence(text, start)):
            continue
        value = (word[1] or word[2]).lower() in _YES
        yield Claim(start, end, value, Weight.CONCLUSION if is_conclusion else Weight.ASIDE)


def _sentence(text: str, at: int) -> str:
    return lead_in(text, at) + _SENTENCE_ENDS.split(text[at : at + 200], maxsplit=1)[0]
