"""Three-word sentences in an unfamiliar word order. The solver is a pattern, not code."""

import json
import re
from collections.abc import Sequence
from random import Random

from reanalogy.suites.answers import Claim, Weight, final_answer
from reanalogy.suites.markup import plain
from reanalogy.suites.solver_learner.orders import ROLES, read_order
from reanalogy.suites.solver_learner.replies import marked
from reanalogy.suites.solver_learner.sandbox import Outcome
from reanalogy.suites.solver_learner.task import Question, Task
from reanalogy.suites.solver_learner.vocabulary import WORDS_BY_ROLE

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

    def __init__(self, order: Sequence[str]) -> None:
        self.order = order
        self.variant = "".join(role[0] for role in order)
        self.solver = "-".join(order)
        self.mapping = f"The word order is {self.solver}."

    def draw(self, random: Random) -> Question:
        return (" ".join(random.choice(WORDS_BY_ROLE[role]) for role in self.order),)

    def answer(self, question: Question) -> dict[str, str]:
        words = dict(zip(self.order, question[0].split(), strict=True))
        return {role: words[role] for role in ROLES}

    def determined_by(self, shots: Sequence[Question]) -> bool:
        return any(len(set(sentence.split())) == len(ROLES) for (sentence,) in shots)

    def conventional(self) -> "WordOrder":
        return WordOrder(ROLES)

    def write(self, answer: dict[str, str]) -> str:
        return json.dumps(answer)

    def read(self, reply: str) -> dict[str, str] | None:
        """An answer ends where a role comes again. One that lacks a role only mentions."""
        text = plain(reply).lower()
        found: list[Claim] = []
        for part in _LABELLED.finditer(text):
            role, word = part.groups()
            if found and role not in found[-1].value:
                found[-1] = found[-1]._replace(end=part.end(), value=found[-1].value | {role: word})
            else:
                found.append(Claim(*part.span(), {role: word}))
        claims = [
            c if len(c.value) == len(ROLES) else c._replace(weight=Weight.MENTION) for c in found
        ]
        words = final_answer(text, claims)
        return words if words and len(words) == len(ROLES) else None

    def write_solver(self, solver: str) -> str:
        return f"START_PATTERN\n{solver}\nEND_PATTERN"

    def read_solver(self, reply: str) -> str | None:
        text = plain(reply)
        claims = [
            c._replace(value=c.value and read_order(c.value)) for c in marked(text, "PATTERN")
        ]
        order = final_answer(text, claims) if claims else read_order(text)
        return "-".join(order) if order else None

    def run(self, solver: str, questions: Sequence[Question], cpu_seconds: int) -> Outcome:
        stated = WordOrder(solver.split("-"))
        return Outcome([stated.answer(question) for question in questions], None)


VARIANTS = [
    WordOrder(order.split("-"))
    for order in (
        "object-subject-verb",
        "object-verb-subject",
        "subject-object-verb",
        "verb-object-subject",
        "verb-subject-object",
    )
]
