"""Signs that a pattern is not what its writer meant, each with the likely cause and the fix.

Nearly any line is a valid regex, so a doubt is only ever a notice: the pattern keeps its meaning.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from reanalogy.corpus.building import Entry
from reanalogy.rules.errors import quoted
from reanalogy.rules.translation import how_to_choose

_LONGEST = 400  # anything longer is far too long for a corpus, and would slow the search

# Real patterns show some signs too, so a sign counts only if this share of a file shows it.
_ANY, _FEW, _SOME, _HALF, _MOST = 0, 0.01, 0.1, 0.5, 0.8


class _Sign(NamedTuple):
    message: str
    searches: dict[float, str]  # a regex for each share
    in_lines: bool = False  # it doesn't apply to the values in a JSON, YAML or TOML file


_SYNTAX = r"(?=.*(?:\\[dswb]|\][*+{]|\|))"
_UNCAPTURED = r"(?!.*\((?!\?[:=!]))"  # `/(\d+)/` and `"(\w+)"` take text from between delimiters
_END = r"[,;]?\s*$"
_NAME = r"[^\W\d][\w.-]*+"
_HEADING = r'"?(?i:pattern|regexp?|regular expression|rule)(?i:e?s)?"?'
_CELL = r'[\w "#-]*+'

# A pattern is given the first that fits.
_SIGNS = (
    _Sign(
        "this looks like source code, and the whole line is read as a pattern. Keep only the "
        "patterns, or for Python code, run `reanalogy mine`",
        {
            _ANY: r"^\s*(?:export )?(?:const|let|var) [\w$]+(?:: \w+)? = /.+/[a-z]*;?$"
            r"|\b(?:re\.[a-z]+|RegExp|Regex|Regex::new|Pattern\.compile|MustCompile)\([r@]?[\"'`/]",
            _SOME: r"""[\w$] = [r@]?["'`].*["'`];$""",
        },
    ),
    _Sign(
        "the slashes or other delimiters of a JavaScript or PCRE literal are read as text. Remove "
        f"them, or {how_to_choose('javascript')}, or pcre",
        {
            _ANY: rf"^\s*(?:m|qr)?([/#~])(?:\^.*\1[a-z]*|.+\1(?!.*(\w).*\2)[gimsuxy]+){_END}",
            _FEW: rf"^\s*/(?:.*[^\\]\$|(?!\\\*){_SYNTAX}{_UNCAPTURED}(?:\\/|[^/])++)/{_END}",
            _HALF: rf"^\s*(?:m|qr)?([/#~]).+\1[a-zA-Z]{{0,6}}{_END}",
        },
    ),
    _Sign(
        "the quotes of a string literal are read as text. Remove them, and any prefix or comma",
        {
            _ANY: rf"""^\s*(?:(?:[rR]b?|br)(["']).*\1|(["'`])(?:\^.*|.*[^\\]\$)\2){_END}""",
            _FEW: rf"""^\s*{_SYNTAX}{_UNCAPTURED}(?:@?(["'`])(?:(?!\1).)+\1|[“‘].+[”’]){_END}""",
            _HALF: rf"""^\s*[bu@]?(["'`]).+\1{_END}""",
        },
    ),
    _Sign(
        'it holds a backspace, which is what "\\b" means in a quoted string. For a word boundary, '
        "write \\\\b",
        {
            _ANY: r"^(?!.*[\0-\7]).*(?:\x08(?:[\w(\[]|\\[dw])|[\w)}+]\x08(?![*+]))(?![^\[]*\])"
            r"|^\x08.+\x08$",
            _FEW: r"\x08(?![^\[]*\])",
        },
    ),
    _Sign(
        "POSIX classes are not read here: [[:alpha:]] is one of `[:alph` and then a `]`. Write "
        f"[A-Za-z] or the like, or {how_to_choose('pcre')}",
        {
            _ANY: r"\[:\^?(?:al(?:num|pha)|ascii|blank|cntrl|x?digit|graph|lower|print|punct|space"
            r"|upper|word|[<>]):\]"
        },
    ),
    _Sign(
        "%{NAME} is Grok's reference to a named pattern, and is read as text. Write that out",
        {_ANY: r"%\{[A-Z]\w+(?::[^{}\s]+)?\}"},
    ),
    _Sign(
        "grep's \\<word\\> and \\{2\\}, and Java's [a-z&&[^x]], are read as text. Write \\b, {2} "
        "and one class",
        {_ANY: r"(?:\\\)|\]|\\[dw])\\\{\d+,?\d*\\\}|&&\[", _SOME: r"^\\<.*\\>$"},
    ),
    _Sign(
        "a doubled backslash matches a backslash. If this comes from a string literal, halve them",
        {_FEW: r"(?<!\\)\\\\[dsw](?:[*+$]|\{\d|$)", _HALF: r"(?<!\\)\\\\[dswb.]"},
    ),
    _Sign(
        "this looks like the header of a table, whose rows are read whole. Save the table as .csv "
        "or .tsv, with one header",
        {
            _ANY: rf"^(?=.*[,;\t])(?:{_CELL}[,;\t])* *{_HEADING} *(?:[,;\t]{_CELL})*$"
            rf"|^\|(?:{_CELL}\|)* *{_HEADING} *\|"
        },
        in_lines=True,
    ),
    _Sign(
        "a comment or a code fence is read as a pattern, or as part of one. Remove it",
        {
            _FEW: r"^\s*(?:#+|//) [^\W\d][\w ,.:;'()/-]*$|^```\w*$"
            r"|^(?!.*\(\?x).*[*+}$\]]\s+(?:#|//) [^\W\d][\w ,.'-]+$"
        },
        in_lines=True,
    ),
    _Sign(
        "a name or another column seems to stand beside the pattern, and is read as part of it. "
        "Keep only the patterns, or save them as a table in .csv or .tsv",
        {
            _HALF: rf"\t|^\| .* \| |^\s*\"?{_NAME}\"?(?: *(?:=>?|:) +| {{2,}}|=(?=[\^/\"']))\S"
            r"|^(?:[A-Z][A-Z0-9_]++|[a-z]++_\w++) \S|^[\w .-]++[,;]\S",
            _MOST: rf"^{_NAME}[ =:]\S",
        },
        in_lines=True,
    ),
    _Sign(
        "a list's bullet or number is read as part of the pattern. Remove it",
        {_HALF: r"^\s*(?:[-*•]|\d+[.)]) +\S"},
        in_lines=True,
    ),
    _Sign(
        "it holds a character that can't be seen, as text from a web page may. Remove it, or "
        "write it as \\uXXXX",
        {_FEW: r"[\xa0\u200b\u2060\ufeff](?![^\[]*\])"},
    ),
    _Sign(
        "a space or line end at its start or end is part of the pattern. Remove it (in YAML, "
        "with |-), or write \\x20 or \\n",
        {_SOME: r"^(?!\s*\(\?[a-z]*x)(?:\s|[\s\S]*\s\Z)"},
    ),
)
_DECOMPOSED = (
    "an accent is a character of its own here, and won't match the accented letter. Save the file "
    "in Unicode's composed form, NFC"
)


def doubt_about(pattern: str) -> str:
    """What a pattern gives away by itself, if anything."""
    return _doubts([pattern], in_lines=False)[0]


def notices(entries: Sequence[Entry], in_lines: bool) -> list[str]:
    """One for each kind of doubt, with its first place and how many patterns it concerns."""
    entries = [entry for entry in entries if not entry.problem]
    found = _doubts([entry.pattern for entry in entries], in_lines)
    kinds: dict[str, list[Entry]] = defaultdict(list)
    for entry, of_pattern in zip(entries, found, strict=True):
        for doubt in filter(None, [entry.doubt, of_pattern]):
            kinds[doubt].append(entry)
    messages = []
    for doubt, (first, *rest) in kinds.items():
        more = f" and {len(rest):,} more" if rest else ""
        messages.append(f"{first.where} ({quoted(first.pattern)}){more}: {doubt}.")
    return messages


def _doubts(patterns: Sequence[str], in_lines: bool) -> list[str]:
    short = {n: pattern for n, pattern in enumerate(patterns) if len(pattern) <= _LONGEST}
    found: dict[int, str] = {}
    for sign in _SIGNS:
        shown: set[int] = set()
        for share, regex in sign.searches.items() if in_lines or not sign.in_lines else ():
            search = re.compile(regex).search
            shown.update(n for n, pattern in short.items() if search(pattern))
            if len(shown) >= share * len(patterns) and (len(patterns) > 1 or share <= _FEW):
                found = dict.fromkeys(shown, sign.message) | found
    for n, pattern in short.items():
        if len(unicodedata.normalize("NFC", pattern)) < len(pattern):
            found.setdefault(n, _DECOMPOSED)
    return [found.get(n, "") for n in range(len(patterns))]
