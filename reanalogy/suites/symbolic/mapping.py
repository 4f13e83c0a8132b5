"""Mapping: the rules replace each letter of a sentence with another."""

import re
from random import Random
from string import ascii_lowercase as ALPHABET

from reanalogy.suites.symbolic.problem import Parts, Puzzle

SHIFT = dict(zip(ALPHABET, ALPHABET[3:] + ALPHABET[:3], strict=True))

_WORD = re.compile("[A-Za-z]+")
_RULE = re.compile(r"""\b([a-z])['"]? ?(?:->|[:=]|maps to|becomes) ?['"]?([a-z])\b""")
_UNKNOWN = re.compile(r"[a-z] ?(?:->|[:=]) ?(?:\?|unknown)")
_LETTER = re.compile(r"\b[a-z]\b")


def permutation(rng: Random) -> Parts:
    """Draw a cipher in which, as in the shift, no letter maps to itself."""
    while True:
        rules = dict(zip(ALPHABET, rng.sample(ALPHABET, len(ALPHABET)), strict=True))
        if all(old != new for old, new in rules.items()):
            return rules


def letters(text: str) -> Parts:
    """Key each letter by "word.place", so that dropping one doesn't displace the later words."""
    return {
        f"{number}.{place}": letter
        for number, word in enumerate(_WORD.findall(text), start=1)
        for place, letter in enumerate(word.lower(), start=1)
    }


class Mapping(Puzzle):
    """Rules give each letter's replacement, and results give the letter at each place."""

    description = (
        "A sentence is rewritten letter by letter. A rule such as a -> b turns a into b, and A "
        "into B. Anything that is not an English letter stays as it is."
    )
    rules_format = "<letter> -> <letter>"
    results_format = "Mapped: <the rewritten sentence>"
    rule_template = "{} -> {}"
    vocabulary = frozenset([*ALPHABET, "maps", "to", "becomes", "rule"])
    results_label = "mapped(?: text| sentence| result)?"

    def __init__(self, rules: Parts, sentence: str) -> None:
        self.rules = rules
        self.sentence = sentence
        self.original = letters(sentence)
        self.results = {place: rules[letter] for place, letter in self.original.items()}
        self.revealed = {letter: rules[letter] for letter in sorted(set(self.original.values()))}
        self.units = f"Original: {sentence}"

    def steps(self) -> str:
        return "\n".join(
            f"{word}: {', '.join(f'{old} -> {self.rules[old]}' for old in word.lower())}"
            for word in _WORD.findall(self.sentence)
        )

    def read_rules(self, text: str) -> Parts | None:
        rules = dict(_RULE.findall(text))
        if rules and _LETTER.search(_UNKNOWN.sub("", _RULE.sub("", text))):  # as in "a -> b -> c"
            return None
        return rules

    def write_results(self, results: Parts) -> str:
        new = iter(results.values())

        def replacement(old: re.Match[str]) -> str:
            return next(new).upper() if old[0].isupper() else next(new)

        return "Mapped: " + re.sub("[A-Za-z]", replacement, self.sentence)

    def read_results(self, text: str) -> Parts:
        return letters(text)

    def answer_in(self, line: str, is_result: bool, labelled: bool = False) -> str:
        """Accept any text as a result if it is labelled, or has the sentence's word lengths."""
        if not is_result:
            return super().answer_in(line, is_result)
        line = line if "(" in self.sentence else re.sub(r" \([^()]*\)\W*$", "", line)
        found, original = letters(line), self.original
        has_the_shape = len(found.keys() & original.keys()) >= 0.75 * max(len(found), len(original))
        return line if labelled or (has_the_shape and found != original) else ""

    def continues(self, above: str, line: str, is_result: bool) -> bool:
        if not is_result:
            return super().continues(above, line, is_result)
        return bool(letters(line)) and letters(f"{above} {line}").keys() <= self.original.keys()

    def copied(self, is_result: bool) -> Parts:
        return self.original if is_result else {letter: letter for letter in ALPHABET}
