"""Grammar Induction: write a context-free grammar for some strings."""

from contextlib import suppress
from dataclasses import asdict
from functools import partial
from statistics import fmean

from reanalogy.suites.flore.earley import TooComplex
from reanalogy.suites.flore.grammar import START, Grammar, Production, relaxed
from reanalogy.suites.flore.grammar_replies import read_grammar
from reanalogy.suites.flore.letter_pairs import grammar_of_pairs
from reanalogy.suites.flore.mixing import TERMINALS
from reanalogy.suites.flore.notation import NORMAL
from reanalogy.suites.flore.options import Language
from reanalogy.suites.flore.prompts import induction_prompt
from reanalogy.suites.flore.questions import Examples
from reanalogy.suites.suite import Item, Verdict

STAND_INS = dict(zip(TERMINALS, "VWXYZ", strict=True))


def induction_item(index: int, examples: Examples, language: Language) -> Item:
    return Item(
        task="induction",
        setting=f"normal, plain, {language}",
        id=str(index),
        prompt=induction_prompt(examples.inputs, language),
        judge=partial(_judge, examples),
        oracle=NORMAL.write_grammar(_context_free(examples.grammar)),
        baselines={
            "any_string": _start_rules([*(letter + START for letter in TERMINALS), ""]),
            "list_inputs": _start_rules(examples.inputs),
            "letter_pairs": NORMAL.write_grammar(grammar_of_pairs(examples.inputs)),
        },
        details=asdict(examples),
    )


def _judge(examples: Examples, reply: str) -> Verdict:
    if grammar := read_grammar(reply):
        with suppress(TooComplex):
            scores = {
                "pass": fmean(map(grammar.accepts, examples.inputs)),
                "generalization": fmean(map(grammar.accepts, examples.tests)),
                "rejection": fmean(not grammar.accepts(near) for near in examples.negatives),
            }
            return Verdict(grammar.choices, scores)
    return Verdict(None, {"pass": 0.0, "generalization": 0.0, "rejection": 0.0})


def _context_free(grammar: Grammar) -> Grammar:
    """The relaxed grammar, with a nonterminal standing in for each terminal that may vanish."""
    productions = relaxed(grammar)
    stand_ins = {left: STAND_INS[left] for left, _ in productions if left.islower()}
    table = str.maketrans(stand_ins)
    return (
        *(Production(left.translate(table), right.translate(table)) for left, right in productions),
        *(Production(stand_in, terminal) for terminal, stand_in in stand_ins.items()),
    )


def _start_rules(rights: list[str]) -> str:
    return "\n".join(NORMAL.write_production(Production(START, right)) for right in rights)
