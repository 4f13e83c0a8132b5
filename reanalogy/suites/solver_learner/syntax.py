"""Three-word sentences in an unfamiliar word order. The solver is a pattern, not code."""

import re
from collections.abc import Sequence
from itertools import permutations
from random import Random

from reanalogy.suites.answers import Claim, Weight, final_answer, final_entries, lead_in
from reanalogy.suites.data_files import read_yaml
from reanalogy.suites.markup import plain
from reanalogy.suites.solver_learner.replies import marked
from reanalogy.suites.solver_learner.sandbox import Outcome
from reanalogy.suites.solver_learner.task import Question, Task

ROLES = ("subject", "verb", "object")
WORDS_BY_ROLE = read_yaml("solver_learner/words.yaml")["syntax"]

_ORDERS = {"".join(role[0] for role in order): order for order in permutations(ROLES)}
_ROLE = r"\b(subject|verb|object)s?\b"
_LINK = r"(?:\W|\d|\b(?:the|and|then|followed by|[svo])\b){1,16}"
_LISTED = re.compile(_LINK.join([_ROLE] * 3))
_INITIALS = re.compile(r"\b([svo])[ ,+>-]{0,4}([svo])[ ,+>-]{0,4}([svo])\b")
_ONLY_NAMED = re.compile(r"\b(?:english|standard|usual|normal|unlike|order of)\b[^,:]*$")
_NUMBERED = re.compile(rf"{_ROLE}[\"'* ]{{0,4}}[:=] ?(\d)\b")
_CLAUSE_END = re.compile(r"[,.;\n]|\b(?:and|then|while)\b")
_PLACES = ("first|beginning|start|starts|begins", "second|middle", "third|last|end|ends|finally")
_BEFORE = re.compile(rf"{_ROLE}[a-z ]{{1,20}}?(?:before|precedes|followed by) (?:the )?(?={_ROLE})")
_AFTER = re.compile(rf"{_ROLE}[a-z ]{{1,20}}?(?:after|follows|preceded by) (?:the )?(?={_ROLE})")
_LABELLED = re.compile(
    r"\b(subject|verb|object)[\"' ]{0,3}(?:[:=]|is(?= [\"']))[\"' ]{0,4}(?:the )?([a-z]{1,40})"
    r"(?=[\"']|[,.;}]| ?\(|$| (?:subject|verb|object)\b)[\"']?",
    re.MULTILINE,
)


class WordOrder(Task):
    family = "syntax"
    introduction = (
        "Each question is a sentence in a made-up language, which has English words but its own "
        "word order. The answer names the sentence's subject, verb and object."
    )
    answer_format = 'End your reply with {"subject": ..., "verb": ..., "object": ...}.'
    solver_format = (
        "State the order in which this language puts the three parts of a sentence, between "
        "START_PATTERN and END_PATTERN."
    )
    solver_kind = "PATTERN"

    def __init__(self, order: Sequence[str]) -> None:
        self.order = order
        self.name = "syntax_" + "".join(role[0] for role in order)
        self.solver = "-".join(order)
        self.mapping = f"The word order is {self.solver}."

    def draw(self, random: Random) -> Question:
        return (" ".join(random.choice(WORDS_BY_ROLE[role]) for role in self.order),)

    def answer(self, question: Question) -> dict[str, str]:
        words = dict(zip(self.order, question[0].split(), strict=True))
        return {role: words[role] for role in ROLES}

    def conventional(self) -> "WordOrder":
        return WordOrder(ROLES)

    def read(self, reply: str) -> dict[str, str] | None:
        text = plain(reply).lower()
        entries = (Claim(*found.span(), {found[1]: found[2]}) for found in _LABELLED.finditer(text))
        words = final_entries(text, entries, len(ROLES))
        return words if words and len(words) == len(ROLES) else None

    def read_solver(self, reply: str) -> str | None:
        text = plain(reply)
        blocks = marked(text, self.solver_kind)
        claims = [block._replace(value=block.value and read_order(block.value)) for block in blocks]
        order = final_answer(text, claims) if claims else read_order(text)
        return "-".join(order) if order else None

    def run(self, solver: str, questions: Sequence[Question], cpu_seconds: int) -> Outcome:
        stated = WordOrder(solver.split("-"))
        return Outcome([stated.answer(question) for question in questions], None)


def read_order(text: str) -> tuple[str, ...] | None:
    """Read an order from initials, a list of roles or a description. None if it is unclear."""
    text = text.lower()
    places = dict(_NUMBERED.findall(text))
    if len(set(places.values())) == len(ROLES):
        return tuple(sorted(places, key=places.__getitem__))
    claims = []
    for named in [*_LISTED.finditer(text), *_INITIALS.finditer(text)]:
        order = _ORDERS.get("".join(word[0] for word in named.groups()))
        # English's order is often named for contrast, or just as the list of the roles.
        if order and not (order == ROLES and _ONLY_NAMED.search(lead_in(text, named.start()))):
            claims.append(Claim(*named.span(), order, Weight.TENTATIVE))
    return final_answer(text, claims) if claims else _described(_LISTED.sub("", text))


def _described(text: str) -> tuple[str, ...] | None:
    """Return the order that fits the description. If several do, use the order of mention."""
    if re.search(r"\b(?:not|never|either|or)\b|n't", text):
        return None
    places = {
        (roles[0], place)
        for clause in set(_CLAUSE_END.split(text))
        if len(roles := re.findall(_ROLE, clause)) == 1
        for place, words in enumerate(_PLACES)
        if re.search(rf"\b(?:{words})\b", clause)
    }
    pairs = {*_BEFORE.findall(text), *((early, late) for late, early in _AFTER.findall(text))}
    fitting = [
        order
        for order in _ORDERS.values()
        if all(order[place] == role for role, place in places)
        and all(order.index(early) < order.index(late) for early, late in pairs)
    ]
    if len(fitting) == 1:
        return fitting[0]
    mentioned = tuple(dict.fromkeys(re.findall(_ROLE, text)))
    return mentioned if mentioned in fitting else None


VARIANTS = [WordOrder(_ORDERS[initials]) for initials in ("osv", "ovs", "sov", "vos", "vso")]
