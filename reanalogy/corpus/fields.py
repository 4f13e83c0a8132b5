"""One record of a rules file, and the split and flags that its other fields give it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reanalogy.corpus.building import Dropped
from reanalogy.corpus.corpus import SPLITS, Split

PATTERN_NAME = re.compile(
    r"(?i)\s*(?:pattern|regexp?|regex[ _-]?pattern|pattern[ _-]?regex|regular[ _-]?expression)"
    r"(?P<plural>e?s)?\s*"
)
MENTIONS_PATTERN = re.compile(r"(?i)pattern|regex|regular.?expr")
USE_COLUMN = "Name the right one with --column NAME (in a config, data.column=NAME)"
_RULE_NAME = re.compile(r"(?i)\s*(?:rule|expression)s?\s*")

# The regexes below match names and values as `_normalized` returns them.
_SPLIT_NAMES = {
    "train": "train|training|trn",
    "val": "val|valid|validate|validation|dev|development|eval|evaluation",
    "test": "test|testing|tst|holdout|heldout",
}
_SPLIT_FIELD = "(data|dataset|train(val)?test)?split(name|type)?s?|(sub|data)?set|partition|fold"

_YES = "true|yes|y|t|on|1|1.0|x"
_NO = "false|no|n|f|off|0|0.0"
_IGNORE_CASE = r"\w*(ignorecase|insensitive)|caseless|nocase|icase"
_MATCH_CASE = r"\w*casesensitive|matchcase"
_FLAGS = "(re|regexp?|pattern)(flags?|options|modifiers?)|flags|modifiers"
_MAYBE_FLAGS = f"{_FLAGS}|flag|modifier|options|opts|mode|case|casesensitivity"
_NOT_REGEX = "glob|wildcard|like|literal|plain|exact|substring|contains"
# A field's name, its value, and the inline flags that they give; None if that is unclear.
_FLAG_FIELDS = (
    (_IGNORE_CASE, _YES, "i"),
    (_MATCH_CASE, _NO, "i"),
    (_MAYBE_FLAGS, r"(\w+\.)?(i|ignorecase|(case)?insensitive)", "i"),
    ("dotall|singleline", _YES, "s"),
    ("multiline", _YES, "m"),
    ("verbose|extended", _YES, "x"),
    (_MATCH_CASE, _YES, ""),
    (f"{_MAYBE_FLAGS}|{_IGNORE_CASE}", f"{_NO}|none|null|(case)?sensitive", ""),
    (f"{_FLAGS}|{_IGNORE_CASE}|{_MATCH_CASE}", ".+", None),
    (_MAYBE_FLAGS, r"re\..+|.*(case|sensitiv|dotall|(single|multi)line|verbose|extended).*", None),
    ("(is|use)?regexp?", _NO, None),
    ("(match|pattern)?(type|kind|mode|syntax)|match", _NOT_REGEX, None),
)
_OTHER_FIELDS = "dialect|file|line|id|languages?"
_KNOWN = re.compile("|".join([_SPLIT_FIELD, _OTHER_FIELDS, *(field[0] for field in _FLAG_FIELDS)]))


class Record(NamedTuple):
    """A pattern as a file holds it."""

    pattern: str
    where: str  # such as "line 3" or "rules[2].regex"
    problem: str = ""  # why it holds no pattern
    ambiguity: str = ""  # why the file's format may have changed the pattern, and the fix
    fields: Mapping[str, str] = {}  # its other columns or keys, where `is_known_field`
    is_line: bool = False  # a whole line of text, so anything else on it is in the pattern


def pattern_fields(names: Sequence[str], column: str | None) -> list[int]:
    """Return the positions of the keys or headings that could hold the pattern."""
    if column:
        return [n for n, name in enumerate(names) if name.strip().lower() == column.strip().lower()]
    # Beside a "Match pattern", a "Rule" is more likely the name of one.
    wanted = PATTERN_NAME if any(map(MENTIONS_PATTERN.search, names)) else _RULE_NAME
    return [n for n, name in enumerate(names) if wanted.fullmatch(name)]


def is_known_field(name: str) -> bool:
    return bool(_KNOWN.fullmatch(_normalized(name)))


def split_named(name: str) -> Split | None:
    """Return the split that a name such as "dev" or "Test set" stands for."""
    name = re.sub("(set|data|rules|patterns)$", "", _normalized(name).rstrip("."))
    return next((split for split in SPLITS if re.fullmatch(_SPLIT_NAMES[split], name)), None)


def given_split(fields: Mapping[str, str]) -> Split | None:
    """Return the split that a record names, if any. A field called "split" wins over others."""
    for name, value in sorted(fields.items(), key=lambda field: "split" not in field[0].lower()):
        if value.strip() and re.fullmatch(_SPLIT_FIELD, _normalized(name)):
            if split := split_named(value):
                return split
            if "split" in name.lower():
                message = f"its {name!r} is {value[:40]!r}. Write train, val or test"
                raise Dropped("unreadable", message)
    return None


def with_flags(pattern: str, fields: Mapping[str, str]) -> str:
    """Return the pattern with the flags that its fields give it."""
    flags: set[str] = set()
    for name, value in fields.items():
        letters = _flags_of(_normalized(name), _normalized(value))
        # "verbose" is as often a setting for logs, so it counts only where it changes nothing.
        if letters is None or ("x" in letters and re.search(r"[\s#]", pattern)):
            raise Dropped(
                "ambiguous",
                f"its {name!r} is {value[:40]!r}, which may change its meaning. Remove that field, "
                "and write a regex that starts with any flags, as in (?i)",
            )
        flags.update(set(letters) & set("ims"))
    return f"(?{''.join(sorted(flags))}){pattern}" if flags else pattern


def _flags_of(name: str, value: str) -> str | None:
    if re.fullmatch(_MAYBE_FLAGS, name) and re.fullmatch(r"(?!.*(.).*\1)[gimsux]+", value):
        return value
    for names, values, letters in _FLAG_FIELDS:
        if re.fullmatch(names, name) and re.fullmatch(values, value):
            return letters
    return ""


def _normalized(text: str) -> str:
    """Turn `Ignore_Case (y/n)` into `ignorecase`."""
    return re.sub(r"(?<=\s)\(.*\)|[^a-z0-9.\x80-\U0010ffff]", "", text[:80].lower())
