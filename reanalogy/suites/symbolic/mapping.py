"""Mapping: the rules replace each letter of a sentence with another."""

import re
from random import Random
from string import ascii_lowercase as ALPHABET

from reanalogy.suites.symbolic.puzzle import Parts, Puzzle, Unclear

SHIFT = dict(zip(ALPHABET, ALPHABET[3:] + ALPHABET[:3], strict=True))

_WORD = re.compile("[A-Za-z]+")
_RULE = re.compile(r"""\b([a-z])['"]? ?(?:->|[:=]|maps to|becomes) ?['"]?([a-z])\b""")
_UNKNOWN = re.compile(r"[a-z] ?(?:->|[:=]) ?(?:\?|unknown)")
_LETTER = re.compile(r"\b[a-z]\b")


def permutation(rng: Random) -> Parts:
    """A random cipher in which, as in the shift, no letter stands for itself."""
    while True:
        rules = dict(zip(ALPHABET, rng.sample(ALPHABET, len(ALPHABET)), strict=True))
        if all(old != new for old, new in rules.items()):
            return rules


def letters(text: str) -> Parts:
    """Each letter under "word.place", so that dropping one doesn't displace the later words."""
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
    vocabulary = frozenset([*ALPHABET, "maps", "to", "becomes", "rule"])
    results_label = (
        r"(?:- )?(?:(?:the|final|correct(?:ed)?) )*mapped(?: text| sentence| result)?(?: is)? ?: ?"
    )

    def __init__(self, rules: Parts, sentence: str) -> None:
        self.rules = rules
        self.sentence = sentence
        self.original = letters(sentence)
        self.results = {place: rules[letter] for place, letter in self.original.items()}

    @property
    def revealed(self) -> Parts:
        return {letter: self.rules[letter] for letter in sorted(set(self.original.values()))}

    def units(self) -> str:
        return f"Original: {self.sentence}"

    def steps(self) -> str:
        return "\n".join(
            f"{word}: {', '.join(f'{old} -> {self.rules[old]}' for old in word.lower())}"
            for word in _WORD.findall(self.sentence)
        )

    def write_rules(self, rules: Parts) -> str:
        return "\n".join(f"{old} -> {new}" for old, new in rules.items())

    def read_rules(self, text: str) -> Parts:
        rules = dict(_RULE.findall(text))
        if rules and _LETTER.search(_UNKNOWN.sub("", _RULE.sub("", text))):  # as in "a -> b -> c"
            raise Unclear
        return rules

    def write_results(self, results: Parts) -> str:
        new = iter(results.values())
        mapped = re.sub(
            "[A-Za-z]",
            lambda old: next(new).upper() if old[0].isupper() else next(new),
            self.sentence,
        )
        return f"Mapped: {mapped}"

    def read_results(self, text: str) -> Parts:
        return letters(text)

    def entry(self, line: str, of_results: bool, labelled: bool = False) -> str:
        """A result may be any text. So it needs its label, or else the sentence's shape."""
        if not of_results:
            return super().entry(line, of_results)
        line = line if "(" in self.sentence else re.sub(r" \([^()]*\)\W*$", "", line)
        is_new = letters(line) != self.original
        return line if labelled or (is_new and self._has_the_shape(line)) else ""

    def continues(self, above: str, line: str, of_results: bool) -> bool:
        if not of_results:
            return super().continues(above, line, of_results)
        return bool(letters(line)) and letters(f"{above} {line}").keys() <= self.original.keys()

    def mentions_parts(self, prose: str, of_results: bool) -> bool:
        return not of_results and super().mentions_parts(prose, of_results)

    def _has_the_shape(self, line: str) -> bool:
        places = letters(line).keys()
        return len(places & self.original.keys()) >= 0.75 * max(len(places), len(self.original))

    def wrong_results(self, count: int, rng: Random) -> Parts:
        return {
            place: rng.choice(ALPHABET.replace(self.results[place], ""))
            for place in rng.sample(list(self.results), count)
        }

    def copied_rules(self) -> Parts:
        return {letter: letter for letter in ALPHABET}

    def copied_results(self) -> Parts:
        return self.original

    def constant_rules(self) -> dict[str, Parts]:
        return {"shift_3": SHIFT}
