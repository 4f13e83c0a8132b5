"""The items of both tasks: each question with its prompt, judge, oracle and baselines."""

from contextlib import suppress
from functools import lru_cache, partial
from statistics import fmean

from reanalogy.suites.data_files import read_yaml
from reanalogy.suites.flore import letter_pairs
from reanalogy.suites.flore.grammar import NORMAL, START, Grammar, Notation, derives, relaxed
from reanalogy.suites.flore.questions import TERMINALS, Examples, Membership
from reanalogy.suites.flore.replies import read_decision, read_derivation, read_grammar
from reanalogy.suites.flore.verifier import TooComplex
from reanalogy.suites.markup import plain
from reanalogy.suites.suite import Item, Verdict

WORDING = read_yaml("flore/prompts.yaml")
_STAND_INS = dict(zip(TERMINALS, "VWXYZ", strict=True))


def recognition_item(
    index: int, question: Membership, notation: Notation, prompt: str, language: str, matched: bool
) -> Item:
    """Ask whether the grammar derives the string. `prompt` is a kind, such as "with_path"."""
    return Item(
        task="recognition",
        setting=f"{notation.name}, {prompt}, {language}" + ("" if matched else ", unmatched"),
        id=str(index),
        prompt=_wording(question, notation, prompt, language, matched),
        judge=partial(_judge_answer, question, notation, prompt),
        oracle=_solution(question, notation, prompt),
        baselines={} if prompt == "path_only" else _baselines(question),
        details={
            "grammar": question.grammar,
            "string": question.string,
            "derivable": bool(question.derivation),
            "steps": question.steps,
            "derivation": NORMAL.write_steps(question.derivation),
        },
    )


def _wording(
    question: Membership, notation: Notation, prompt: str, language: str, matched: bool
) -> str:
    """Word a question. Unless `matched`, the notations are worded unequally, as in the paper."""
    words = WORDING[language]
    if prompt == "plain" and notation is not NORMAL and not matched:
        prompt = "analysis"
    legend = words["start"]
    if matched or notation is not NORMAL:
        legend += words["empty"]
    if matched:
        legend += words[notation.name]
    return words["question"].format(
        grammar=notation.write_grammar(question.grammar),
        string=notation.write(question.string),
        legend=legend.format(start=notation.write(START), empty=notation.empty),
        request=words[prompt].format(start=notation.write(START)),
    )


@lru_cache(maxsize=1)  # every setting asks about a question in turn
def _baselines(question: Membership) -> dict[str, str]:
    plausible = letter_pairs.is_plausible(question.grammar, question.string)
    return {"always_yes": "Yes", "always_no": "No", "letter_pairs": "Yes" if plausible else "No"}


def _judge_answer(question: Membership, notation: Notation, prompt: str, reply: str) -> Verdict:
    if prompt == "path_only":
        path = read_derivation(reply, notation)
        consistent = derives(question.grammar, path, question.string)
        return Verdict(NORMAL.write_steps(path) or None, {"lcr_all": float(consistent)})

    decision = read_decision(reply, notation.write(question.string))
    right = decision == bool(question.derivation)
    scores = {"acc_positive" if question.derivation else "acc_negative": float(right)}
    if prompt == "with_path" and question.derivation:
        path = read_derivation(reply, notation)
        scores["lcr_all"] = float(right and derives(question.grammar, path, question.string))
        if right:
            scores["lcr"] = scores["lcr_all"]
            if not path and "->" in plain(reply):  # it gives steps, in a form that we can't read
                return Verdict(None, scores)
    return Verdict(decision, scores)


def _solution(question: Membership, notation: Notation, prompt: str) -> str:
    if not question.derivation:
        return "No"
    if prompt == "with_path":
        return "\n".join(["Yes", *notation.write_steps(question.derivation)])
    if prompt == "path_only":
        lines = [notation.write(START)] + [
            f"{notation.write(step.result)} ({notation.write_rule(*step.production)})"
            for step in question.derivation
        ]
        return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))
    return "Yes"


def induction_item(index: int, examples: Examples, language: str) -> Item:
    """Ask for a context-free grammar of the inputs."""
    any_string = [*(letter + START for letter in TERMINALS), ""]
    return Item(
        task="induction",
        setting=f"normal, plain, {language}",
        id=str(index),
        prompt=WORDING[language]["induction"].format(strings="\n".join(examples.inputs)),
        judge=partial(_judge_grammar, examples),
        oracle=_context_free(examples.grammar),
        baselines={
            "any_string": "\n".join(NORMAL.write_rule(START, right) for right in any_string),
            "list_inputs": "\n".join(NORMAL.write_rule(START, right) for right in examples.inputs),
            "letter_pairs": NORMAL.write_grammar(letter_pairs.induce(examples.inputs)),
        },
        details=examples._asdict(),
    )


def _judge_grammar(examples: Examples, reply: str) -> Verdict:
    if grammar := read_grammar(reply):
        with suppress(TooComplex):
            scores = {
                "pass": fmean(map(grammar.accepts, examples.inputs)),
                "generalization": fmean(map(grammar.accepts, examples.tests)),
                "rejection": fmean(not grammar.accepts(near) for near in examples.negatives),
            }
            return Verdict(grammar.choices, scores)
    return Verdict(None, {"pass": 0.0, "generalization": 0.0, "rejection": 0.0})


def _context_free(grammar: Grammar) -> str:
    """Write the relaxed grammar, with a nonterminal in place of each terminal that may vanish."""
    rules = relaxed(grammar)
    stand_ins = {left: _STAND_INS[left] for left, _ in rules if left.islower()}
    table = str.maketrans(stand_ins)
    replaced = [(left.translate(table), right.translate(table)) for left, right in rules]
    return NORMAL.write_grammar(replaced + [(name, letter) for letter, name in stand_ins.items()])
