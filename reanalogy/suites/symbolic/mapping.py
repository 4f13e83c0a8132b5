"""Mapping: the rules replace each letter of a sentence with another."""

import re
import unicodedata
from itertools import product
from pathlib import Path
from random import Random
from string import ascii_lowercase as ALPHABET
from typing import ClassVar

from reanalogy.errors import UserError
from reanalogy.suites.symbolic.problem import Parts, Puzzle
from reanalogy.utils.files import read_user_text
from reanalogy.utils.terminal import notice

SHIFT = dict(zip(ALPHABET, ALPHABET[3:] + ALPHABET[:3], strict=True))
LENGTHS = range(20, 101)
_LENGTH = f"{LENGTHS[0]} to {LENGTHS[-1]} characters"
_OTHER_FORMATS = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xml", ".yaml", ".yml", ".rtf")
_SAVE_AS = "Save the sentences as UTF-8 text, one a line."

# Our own sentences join one of each, in the manner of app reviews.
_SUBJECTS = (
    "The map|This keyboard|My alarm|The photo editor|Dark mode|The new widget|Voice search|"
    "Your calendar|The music player|Each quiz|The login page|Cloud backup|This journal|"
    "The weather tab|Video chat|The QR scanner|Level 12|The step counter"
)
_REMARKS = (
    "works well|freezes|loads quickly|drains the battery|looks gorgeous|forgets my settings|"
    "is a joy to use|keeps crashing|saves me hours|shows too many ads|feels sluggish|"
    "does just what I expect|asks for a password|never lets me down|makes an odd buzz|"
    "needs 2 tries to open|is handy|won't sync"
)
_ENDINGS = (
    ".|, thank you!| on my old tablet.| since the July update.| when I'm offline.| every morning.|"
    " on long train journeys.|, so I gave it 3 stars.| even after a restart.| at the office.|"
    ", which nobody warned me about.| in the paid version.| (most of the time).|"
    ", and my brother says the same.| for some reason.| whenever I zoom in or rotate the screen."
)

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
    constant_rules: ClassVar = {"shift_3": SHIFT}

    def __init__(self, rules: Parts, sentence: str) -> None:
        self.rules = rules
        self.sentence = sentence
        self.original = letters(sentence)
        self.results = {place: rules[letter] for place, letter in self.original.items()}
        self.revealed = {letter: rules[letter] for letter in sorted(set(self.original.values()))}

    def units(self) -> str:
        return f"Original: {self.sentence}"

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

    def entry(self, line: str, of_results: bool, labelled: bool = False) -> str:
        """Accept any text as a result if it is labelled, or has the sentence's word lengths."""
        if not of_results:
            return super().entry(line, of_results)
        line = line if "(" in self.sentence else re.sub(r" \([^()]*\)\W*$", "", line)
        found, original = letters(line), self.original
        has_the_shape = len(found.keys() & original.keys()) >= 0.75 * max(len(found), len(original))
        return line if labelled or (has_the_shape and found != original) else ""

    def continues(self, above: str, line: str, of_results: bool) -> bool:
        if not of_results:
            return super().continues(above, line, of_results)
        return bool(letters(line)) and letters(f"{above} {line}").keys() <= self.original.keys()

    def wrong_results(self, count: int, rng: Random) -> Parts:
        return {
            place: rng.choice(ALPHABET.replace(self.results[place], ""))
            for place in rng.sample(list(self.results), count)
        }

    def copied(self, of_results: bool) -> Parts:
        return self.original if of_results else {letter: letter for letter in ALPHABET}


def usable_sentences(path: Path | None, n_needed: int, n_letters: int) -> list[str]:
    """Return the file's sentences, or ours, that have at least `n_letters` different letters."""
    found = read_sentences(path) if path else our_sentences()
    usable = [text for text in found if len(SHIFT.keys() & text.lower()) >= n_letters]
    if len(usable) < n_needed:
        raise UserError(
            f"Mapping needs {n_needed} sentences of {_LENGTH} with {n_letters} or more different "
            f"English letters, and {path or 'the built-in set'} has {len(usable)}. Give "
            "suite.sentences a file with more, one a line, or lower suite.shots or suite.errors."
        )
    return usable


def our_sentences() -> list[str]:
    choices = product(*(part.split("|") for part in (_SUBJECTS, _REMARKS, _ENDINGS)))
    sentences = (f"{subject} {remark}{ending}" for subject, remark, ending in choices)
    return [sentence for sentence in sentences if len(sentence) in LENGTHS]


def read_sentences(path: Path) -> list[str]:
    """Return the file's distinct lines of a usable length."""
    if path.suffix.lower() in _OTHER_FORMATS:
        raise UserError(f"{path}: {path.suffix} files aren't supported. {_SAVE_AS}")
    text = read_user_text(path.expanduser(), _SAVE_AS, given_as="suite.sentences")
    # Composed, or the e inside an é would count as an English letter.
    text = unicodedata.normalize("NFC", text)
    lines = dict.fromkeys(" ".join(line.split()) for line in text.split("\n") if line.strip())
    sentences = [line for line in lines if len(line) in LENGTHS]
    if skipped := len(lines) - len(sentences):
        notice(f"{path}: skipped {skipped} of {len(lines)} lines for not having {_LENGTH}.")
    return sentences
