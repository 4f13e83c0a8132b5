"""The sentences of the mapping task: our own, or those in a user's file."""

import unicodedata
from itertools import product
from pathlib import Path
from string import ascii_lowercase

from reanalogy.errors import UserError
from reanalogy.suites.data_files import read_yaml
from reanalogy.utils.files import read_user_text
from reanalogy.utils.terminal import notice

LENGTHS = range(20, 101)
_LENGTH = f"{LENGTHS[0]} to {LENGTHS[-1]} characters"
_LETTERS = frozenset(ascii_lowercase)
_OTHER_FORMATS = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xml", ".yaml", ".yml", ".rtf")
_SAVE_AS = "Save the sentences as UTF-8 text, one a line."


def usable_sentences(path: Path | None, n_needed: int, n_letters: int) -> list[str]:
    """Return the file's sentences, or ours, that have at least `n_letters` different letters."""
    found = read_sentences(path) if path else our_sentences()
    usable = [text for text in found if len(_LETTERS.intersection(text.lower())) >= n_letters]
    if len(usable) < n_needed:
        raise UserError(
            f"Mapping needs {n_needed} sentences of {_LENGTH} with {n_letters} or more different "
            f"English letters, and {path or 'the built-in set'} has {len(usable)}. Give "
            "suite.sentences a file with more, one a line, or lower suite.shots or suite.errors."
        )
    return usable


def our_sentences() -> list[str]:
    phrases = read_yaml("symbolic/words.yaml")["mapping"]
    choices = product(phrases["subjects"], phrases["remarks"], phrases["endings"])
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
