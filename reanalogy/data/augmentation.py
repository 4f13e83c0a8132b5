"""Data augmentation: varied rules, so that a long run can't memorise them, and natural facts."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from random import Random

import regex

from reanalogy.corpus.building import split_of
from reanalogy.rules import MAX_LENGTH, InvalidRule, Rule
from reanalogy.rules.natural import NaturalRule

_ESCAPE_OR_CLASS = r"\\(?:x..|u....|.)|\[(?:\\.|[^\]])*+\]"
_WORD = regex.compile(rf"(?:{_ESCAPE_OR_CLASS})(*SKIP)(*FAIL)|[A-Za-z]{{2,}}")
_ITEM = regex.compile(rf"(?:{_ESCAPE_OR_CLASS}|\((?R)*+\)|\w+|[^()])(?:[?*+]|\{{[\d,]+\}})?")
_LEXICON_WORD = regex.compile(r"(?<![\\\w\[-])[A-Z]?[a-z]{2,12}")
_SPLICED = 0.3  # of the varied rules
_SWAPPED = 0.7  # of a varied rule's words


@dataclass(frozen=True)
class Augmentation:
    """Changes some of the rules that the stream draws. It takes its words from `patterns`.

    With the chance `varied_rules`, a rule gets other words, and perhaps another rule's end. With
    the chance `natural_facts`, its facts look like people's values. A varied rule is never one
    of `held_out`, nor one that any published corpus would hold out.
    """

    patterns: Sequence[str]
    held_out: Sequence[str]
    compiled: Callable[[str], Rule]
    varied_rules: float
    natural_facts: float

    def __call__(self, rule: Rule, rng: Random) -> Rule:
        varied, natural = rng.random() < self.varied_rules, rng.random() < self.natural_facts
        if not (varied or natural) or not (plain := rule.plain_spelling):
            return rule
        pattern = self._varied(plain, rng) if varied else plain
        if len(pattern) <= MAX_LENGTH and (natural or pattern != plain):
            with suppress(InvalidRule):
                changed = NaturalRule(pattern, self._words) if natural else Rule(pattern)
                if pattern == plain or not self._is_held_out(changed):
                    return changed
        return rule

    def _is_held_out(self, rule: Rule) -> bool:
        is_in_corpus = any(spelling in self._held_out_spellings for spelling in _spellings(rule))
        return is_in_corpus or split_of(rule) != "train"

    @cached_property
    def _held_out_spellings(self) -> set[str]:
        return {spelling for pattern in self.held_out for spelling in _spellings(Rule(pattern))}

    @cached_property
    def _words(self) -> list[str]:
        found = _LEXICON_WORD.findall(" ".join(self.patterns))
        return sorted({word.lower() for word in found}) or ["word"]

    def _varied(self, plain: str, rng: Random) -> str:
        @cache  # a word that recurs in a rule still does
        def swapped(word: str) -> str:
            case = str.upper if word.isupper() else str.title if word.istitle() else str.lower
            return case(rng.choice(self._words)) if rng.random() < _SWAPPED else word

        spliced = rng.random() < _SPLICED
        if spliced and (other := self.compiled(rng.choice(self.patterns)).plain_spelling):
            head, tail = _ITEM.findall(plain), _ITEM.findall(other)
            joined = head[: rng.randint(1, len(head))] + tail[rng.randrange(len(tail)) :]
            with suppress(InvalidRule):  # two quantifiers of one class may need joining
                plain = Rule("".join(joined)).plain_spelling or plain
        return _WORD.sub(lambda word: swapped(word[0]), plain)


def _spellings(rule: Rule) -> tuple[str, str]:
    return rule.normal_form, rule.plain_spelling or rule.pattern
