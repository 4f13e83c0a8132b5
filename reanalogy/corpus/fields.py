"""One record of a rules file, and what the columns or keys beside its pattern say about it."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from reanalogy.corpus.corpus import Split
from reanalogy.errors import UserError

PATTERN_NAME = re.compile(
    r"(?i)\s*(?:pattern|regexp?|regex[ _-]?pattern|pattern[ _-]?regex|regular[ _-]?expression)"
    r"(?P<plural>e?s)?\s*"
)
RULE_NAME = re.compile(r"(?i)\s*(?:rule|expression)s?\s*")
MENTIONS_PATTERN = re.compile(r"(?i)pattern|regex|regular.?expr")
USE_COLUMN = "Name the right one with --column NAME (in a config, data.column=NAME)"

_SPLIT_OF_NAME: dict[str, Split] = {
    **dict.fromkeys(["train", "training", "trn"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev", "development"], "val"),
    **dict.fromkeys(["eval", "evaluation"], "val"),
    **dict.fromkeys(["test", "testing", "tst", "holdout", "heldout"], "test"),
}
_FLAG_OF_NAME = {
    **dict.fromkeys(["ignorecase", "caseinsensitive", "insensitive", "caseless"], "i"),
    **dict.fromkeys(["nocase", "icase"], "i"),
    **dict.fromkeys(["dotall", "singleline"], "s"),
    **dict.fromkeys(["verbose", "extended", "ignorepatternwhitespace"], "x"),
    **dict.fromkeys(["global", "unicode", "compiled", "casesensitive", "none", "null", "0"], ""),
    "multiline": "m",
}
_BOOLEANS = {
    **dict.fromkeys(["true", "yes", "y", "t", "on", "1", "1.0", "x"], True),
    **dict.fromkeys(["false", "no", "n", "f", "off", "0", "0.0"], False),
}

# Fields by what they may hold. These match a name as `squashed` spells it.
_SPLIT = re.compile(r"(?:data|dataset|train(?:val)?test)?split(?:name|type)?s?")
_MAYBE_SPLIT = re.compile(r"(?:sub|data)?set|partition|fold|usage|traintest")
_FLAGS = re.compile(r"(?:re|regexp?|pattern)(?:flags?|options|modifiers?)|flags|modifiers")
_MAYBE_FLAGS = re.compile(r"flag|modifier|options|opts|mode|case|casesensitivity")
_IGNORE_CASE = re.compile(r"\w*(?:ignorecase|caseinsensitive)|insensitive|caseless|nocase|icase")
_CASE_SENSITIVE = re.compile(r"\w*casesensitive|matchcase")
_IS_REGEX = re.compile(r"(?:is|use)?regexp?")
_KIND = re.compile(r"(?:match|pattern)?(?:type|kind|mode|syntax)|match")
_NOT_REGEX = re.compile(r"(?i)glob|wildcard|like|literal|plain|exact|substring|contains")
_OTHERS = re.compile(r"dotall|singleline|multiline|verbose|extended|dialect|file|line")
_FLAG_FIELDS = (_FLAGS, _MAYBE_FLAGS, _IGNORE_CASE, _CASE_SENSITIVE)
_KNOWN = (_SPLIT, _MAYBE_SPLIT, *_FLAG_FIELDS, _IS_REGEX, _KIND, _OTHERS)

Fields = Mapping[str, str]  # a record's other columns or keys, as text
NO_FIELDS: Fields = {}


class Record(NamedTuple):
    """A pattern as a file holds it."""

    pattern: str
    where: str  # such as "line 3" or "rules[2].regex"
    problem: str = ""  # why it holds no pattern
    ambiguity: str = ""  # why the file's format may have changed the pattern, and the fix
    fields: Fields = NO_FIELDS
    is_line: bool = False  # a whole line of text, so anything else on it is in the pattern


class UnclearField(Exception):
    """A field bears on the pattern, and its meaning isn't plain. The message says why."""


def squashed(name: str) -> str:
    """`Ignore_Case (y/n)` as `ignorecase`."""
    return re.sub(r"\(.{0,40}\)|[\W_]", "", name.lower())


def is_known_field(name: str) -> bool:
    key = squashed(name[:80])
    return any(kind.fullmatch(key) for kind in _KNOWN)


def is_column(name: str, column: str) -> bool:
    return name.strip().casefold() == column.strip().casefold()


def pattern_fields(names: Iterable[str], column: str | None) -> list[int]:
    """The positions of the keys or headings that could hold the pattern."""
    names = list(names)
    if column:
        return [index for index, name in enumerate(names) if is_column(name, column)]
    # Beside a "Match pattern", a "Rule" is more likely the name of one.
    is_mentioned = any(MENTIONS_PATTERN.search(name) for name in names)
    wanted = PATTERN_NAME if is_mentioned else RULE_NAME
    return [index for index, name in enumerate(names) if wanted.fullmatch(name)]


def pattern_field(names: list[str], column: str | None) -> int | None:
    """The position of the one key or heading that holds the pattern."""
    found = pattern_fields(names, column)
    if len(found) > 1:
        both = " and ".join(repr(names[index]) for index in found[:2])
        raise UserError(f"both {both} could hold the patterns. {USE_COLUMN}, or rename one.")
    return found[0] if found else None


def split_named(name: str) -> Split | None:
    """The split that a name such as "dev" or "Test set" stands for."""
    return _SPLIT_OF_NAME.get(re.sub("(?:set|data|rules|patterns)$", "", squashed(name)))


def given_split(fields: Fields) -> Split | None:
    """The split that a record names, if any."""
    split = None
    for name, value in fields.items():
        named = split_named(value)
        if _SPLIT.fullmatch(squashed(name)) and value.strip():
            if not named:
                raise UnclearField(f"its {name!r} is {value[:40]!r}. Write train, val or test")
            return named
        if _MAYBE_SPLIT.fullmatch(squashed(name)):
            split = split or named
    return split


def with_flags(pattern: str, fields: Fields) -> str:
    """The pattern, with the flags that its fields give it."""
    flags = ""
    for name, value in fields.items():
        letters = _flags_in_field(squashed(name), value.strip().lower())
        if squashed(name) == "verbose" and letters:  # as often, it is a setting for logs
            letters = None if re.search(r"[\s#]", pattern) else ""
        if letters is None:
            raise UnclearField(
                f"its {name!r} is {value[:40]!r}, which may stand for a flag. Start the pattern "
                "with its flags, as in (?i), and remove that field"
            )
        flags += letters
    return f"(?{''.join(sorted(set(flags)))}){pattern}" if flags else pattern


def _flags_in_field(key: str, text: str) -> str | None:
    """The inline flags that one field sets; None if that is unclear."""
    is_on = _BOOLEANS.get(text)
    if not text:
        return ""
    if _FLAGS.fullmatch(key) or (_MAYBE_FLAGS.fullmatch(key) and re.search("case|insens", text)):
        return _flag_letters(text)
    if _MAYBE_FLAGS.fullmatch(key):
        return _flag_letters(text) or ""
    if _CASE_SENSITIVE.fullmatch(key):
        return {True: "", False: "i", None: None}[is_on]
    if _IGNORE_CASE.fullmatch(key) or key in _FLAG_OF_NAME:
        return {True: _FLAG_OF_NAME.get(key, "i"), False: "", None: None}[is_on]
    return ""


def _flag_letters(text: str) -> str | None:
    """The inline flags for `gi`, `re.I | re.DOTALL` and the like; None if any is unknown."""
    letters = ""
    for word in re.findall(
        r"\w+(?:[ -](?:in)?sensitive|[ -]case)?", re.sub(r"\w+(\.|::)", "", text)
    ):
        if squashed(word) in _FLAG_OF_NAME:
            letters += _FLAG_OF_NAME[squashed(word)]
        elif re.fullmatch(r"(?!.*(.).*\1)[gimsux]+", word):
            letters += re.sub("[gu]", "", word)
        else:
            return None
    return letters


def check_is_regex(fields: Fields) -> None:
    """Raises UnclearField if the record says that its pattern is something else."""
    for name, value in fields.items():
        key, text = squashed(name), value.strip().lower()
        denies = _IS_REGEX.fullmatch(key) and _BOOLEANS.get(text) is False
        if denies or (_KIND.fullmatch(key) and _NOT_REGEX.fullmatch(text)):
            raise UnclearField(f"its {name!r} is {value!r}, so it is no regex. Write it as one")
