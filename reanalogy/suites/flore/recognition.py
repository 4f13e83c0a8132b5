"""Formal Language Recognition: does the grammar derive the string, and how?"""

from functools import lru_cache, partial

from reanalogy.suites.flore.grammar import Derivation, derives
from reanalogy.suites.flore.letter_pairs import has_possible_pairs
from reanalogy.suites.flore.notation import NORMAL, Notation
from reanalogy.suites.flore.options import Options, Prompt
from reanalogy.suites.flore.prompts import recognition_prompt
from reanalogy.suites.flore.questions import Membership
from reanalogy.suites.flore.replies import read_decision, read_derivation
from reanalogy.suites.markup import plain
from reanalogy.suites.suite import Item, Verdict


def recognition_item(
    index: int, question: Membership, notation: Notation, prompt: Prompt, options: Options
) -> Item:
    wording = "" if options.matched else ", unmatched"
    return Item(
        task="recognition",
        setting=f"{notation.name}, {prompt}, {options.language}{wording}",
        id=str(index),
        prompt=recognition_prompt(question, notation, prompt, options.language, options.matched),
        judge=partial(_judge, question, notation, prompt),
        oracle=_solution(question, notation, prompt),
        baselines={} if prompt == "path_only" else _baselines(question),
        details={
            "grammar": question.grammar,
            "string": question.string,
            "derivable": question.positive,
            "steps": question.steps,
            "derivation": _triples(question.derivation, NORMAL),
        },
    )


@lru_cache(maxsize=1)  # every setting asks about a question in turn
def _baselines(question: Membership) -> dict[str, str]:
    plausible = has_possible_pairs(question.grammar, question.string)
    return {"always_yes": "Yes", "always_no": "No", "letter_pairs": "Yes" if plausible else "No"}


def _judge(question: Membership, notation: Notation, prompt: Prompt, reply: str) -> Verdict:
    if prompt == "path_only":
        path = read_derivation(reply, notation)
        consistent = derives(question.grammar, path, question.string)
        return Verdict(_triples(path, NORMAL) or None, {"lcr_all": float(consistent)})

    decision = read_decision(reply, notation.write(question.string))
    right = decision == question.positive
    scores = {"acc_positive" if question.positive else "acc_negative": float(right)}
    if prompt == "with_path" and question.positive:
        path = read_derivation(reply, notation)
        scores["lcr_all"] = float(right and derives(question.grammar, path, question.string))
        if right:
            scores["lcr"] = scores["lcr_all"]
            if not path and "->" in plain(reply):  # it gives steps, in a form that we can't read
                return Verdict(None, scores)
    return Verdict(decision, scores)


def _solution(question: Membership, notation: Notation, prompt: Prompt) -> str:
    if not question.positive:
        return "No"
    if prompt == "with_path":
        return "\n".join(["Yes", *_triples(question.derivation, notation)])
    if prompt == "path_only":
        lines = [notation.start] + [
            f"{notation.write(step.result)} ({notation.write_production(step.production)})"
            for step in question.derivation
        ]
        return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))
    return "Yes"


def _triples(derivation: Derivation, notation: Notation) -> list[str]:
    return [
        f"({notation.write(form)}, {notation.write_production(production)}, {position})"
        for form, production, position in derivation
    ]
