"""Signs that a record is not the Python regex that its writer meant, each with the cause and fix.

Nearly any line is a valid regex, so the parser can't tell. Where the meaning is plain, a sign has
a repair; otherwise the record is skipped.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from reanalogy.rules import InvalidRule
from reanalogy.rules.translation import how_to_choose, is_delimited, translate

_LONGEST = 200  # anything longer is far too long for a corpus, and would slow the search
_NEVER = "(?!)"


class Sign(NamedTuple):
    message: str
    always: str = _NEVER  # a regex for the records that show it
    if_common: str = _NEVER  # real regexes look like this too, so half of a file must
    lines_only: bool = False  # it applies only to a record that is a whole line of text
    repair: Callable[[str], str | None] = lambda pattern: None
    repaired_as: str = ""  # what `repair` takes the record for
    native_to: str = ""  # the dialect in which it is ordinary syntax


def _from_slashes(pattern: str) -> str | None:
    # Other letters may be the end of a path, as in `/\d+/img`.
    is_plain = re.search(r"^\s*/\^|(?:[^\\]\$/|/(?:g?im?s?u?|gm?s?u?|ig))[,;]?\s*$", pattern)
    return (
        _translated(pattern, "javascript")
        if is_plain and is_delimited(pattern, "javascript")
        else None
    )


def _from_raw_string(pattern: str) -> str | None:
    literal = re.fullmatch(r"""\s*r("{3}|'{3}|"|')((?:(?!\1).)+)\1,?\s*""", pattern)
    return literal[2] if literal else None


def _from_posix(pattern: str) -> str | None:
    may_be_greps = re.search(r"\\[(){}|+?<>]|^\s*[/#~]", pattern)
    return None if may_be_greps else _translated(pattern, "pcre")


def _translated(pattern: str, dialect: str) -> str | None:
    with suppress(InvalidRule):
        return translate(pattern, dialect).pattern
    return None


_END = r"\s*[,;]?\s*$"
_ONE_TOKEN = r"(?:\((?!\?)[^()]*\)|\.[*+]\??)"  # `/(\d+)/` and `".*"` take what is between them
_NAME = r"[^\W\d][\w.-]*+"
_WORDS = r"[^\W\d_]{2}[\w ,.:;'()/-]*"
_NOT_VERBOSE = r"^(?!\s*\(\?[a-z]*x)"
_PADDED = rf"{_NOT_VERBOSE}(?:\s(?![*+?{{])|.*[^\\]\s$)"
_END_OF_REGEX = r"(?:[*+}$\])]|\\[dw])"
_PAIR = r"(?<!\\)(?:\\\\)+"
# As in a path, in TeX, or in a regex for string literals.
_ESCAPED_BACKSLASH = r"""\\\\(?:["']?\]|[ac-zA-Z][a-z]{2}|b[a-z]+\{|\.[*+|])|\|\\\\\.\)"""
_HEADING = r'"?(?i:(?:\w+[ _])*(?:pattern|regexp?|regular expression)|rule)(?i:e?s)?"?'
_CELL = r'[\w "#-]*+'
TABLE_HEADER = rf"^(?=.*[,;\t])(?:{_CELL}[,;\t])* *{_HEADING} *(?:[,;\t]{_CELL})*$"

# A record is given the first that fits.
_SIGNS = (
    Sign(
        'it holds a backspace or another control character, as "\\b" gives in double quotes. '
        "Write each backslash twice",
        always=r"^(?!.*[\0-\6\x1b]).*[\a\x08](?![^\[]*\])",
    ),
    Sign(
        "it looks like a comment, a heading or a code fence, or ends in a comment. Remove that, "
        "or start a verbose pattern with (?x)",
        always=rf"^\s*(?:(?:#+|//+|;+|--|%|REM)\s+(?![*+?{{])\S|(?:#+|//+|;+|--){_WORDS}$"
        r"|```|<!--\s|/\*.*\*/\s*$|\[(?=.*(.).*\1)[A-Za-z_. ]{8,}\]$)"
        rf"|{_NOT_VERBOSE}.*?\S(?:\s+(?:#|//)\s+[^\s*+?{{]|\s\s+(?:#|//)"
        rf"|\s(?:#|//){_WORDS}$|\s/\* .* \*/)"
        rf"|{_NOT_VERBOSE}.*{_END_OF_REGEX}(?:\s+(?:--?|;|[–—]|[-=]>)\s+|\s\s+){_WORDS}$",
    ),
    Sign(
        "it looks like source code. Keep only the pattern, or for Python, run `reanalogy mine`",
        always=r"^\s*(?:(?:export|const|let|var|final|static|String) )*[\w$.]+(?:: \w+)? :?= "
        r"""(?:/.+/[a-z]*|(?:[r@]|(?!.\())(["'`]).*\1)[,;]?$"""
        r"|^s/.+/.*/[gi]*$|^e?grep -|\w\(\.\.\.\)"
        r"""|\b(?:re\.[a-z]+|RegExp|Regex|Regex::new|compile|MustCompile|preg_\w+)\([r@]?["'`/]""",
        if_common=r"""[\w$] :?= (["'`]).*\1[,;]?$""",
    ),
    Sign(
        "it seems to have the slashes or other delimiters of a JavaScript or PCRE literal. Remove "
        f"them, or {how_to_choose('javascript')}, or pcre",
        always=rf"^\s*(?:m|qr)?([/#~%@!])(?:\^.*\1[a-zA-Z]*|.*[^\\]\$\1[a-zA-Z]*){_END}"
        rf"|^\s*(?:m|qr)?([/#~]).+\2(?!.*(\w).*\3)[gimsuxyU]+{_END}"
        rf"|^\s*(?:m|qr)?([/#~])(?![*+?]|\\\*|{_ONE_TOKEN}\4$)"
        rf"(?:\\.|://|\[(?:\\.|[^\]\\])*\]|(?!\4)[^\\])++\4{_END}|^\s*(?:%r|qr|m)\{{\D.*\}}[a-z]*$",
        if_common=rf"^/{_ONE_TOKEN}/$",
        repair=_from_slashes,
        repaired_as="read as JavaScript literals",
    ),
    Sign(
        "it seems to have the quotes of a string literal. Remove them, and any prefix or comma",
        always=rf"""^\s*(?:[rR][bf]?|[bf]r|[bfu@=])(["'`]).*\1{_END}|^\s*[“‘„«].+[”’“»]{_END}"""
        rf"""|^\s*(["'`])(?!{_ONE_TOKEN}\2$)(?![*+?])(?:\\.|\2\2|(?!\2)[^\\])++\2{_END}"""
        rf"""|^\s*(["'`])(?:\^.*|.*[^\\]\$)\3{_END}|^\s*\[?r?(["']).*\4, *r?\4.*\4\]?{_END}"""
        r"""|^\s*"[\w -]+": "[^"]*\\\\|^'[=+@-][\\\[]|^<code>.*</code>$""",
        if_common=rf"""^\s*(["'`])(?!.*\[\^\\?\1).+\1{_END}""",
        repair=_from_raw_string,
        repaired_as="read as raw string literals",
    ),
    Sign(
        f"Python has no POSIX classes. Write [A-Za-z] or the like, or {how_to_choose('pcre')}",
        always=r"\[:\^?(?:al(?:num|pha)|ascii|blank|cntrl|x?digit|graph|lower|print|punct|space"
        r"|upper|word|[<>]):\]",
        repair=_from_posix,
        repaired_as="with POSIX classes",
        native_to="pcre",
    ),
    Sign(
        "it seems to refer to another pattern by name, as Grok's %{NAME} does. Write that out",
        always=r"%\{[A-Z]\w+(?::[^{}\s]+)?\}|(?<!\\)(?:\{\{ ?\w+ ?\}\}|[$#]\{[A-Za-z_]\w+\})",
    ),
    Sign(
        "it seems to be in the syntax of grep, Vim, Java, .NET or Lua, or to be a glob. Write it "
        "in Python's: \\b for \\<, {2} for \\{2\\}, \\d for %d, one class, and .* for *",
        always=r"(?:\\\)|\]|\\[dw])(?:\\\{\d+,?\d*\\?\}|\\\+(?:\$?$|\\\)))|&&\[|\w-\[\w+\]\]"
        r"|^\\<(?!.*(?:\[\^|[/=:@!]|\.[*+]|\(\?P)).*\\>$|^\\v[\^(<\[\\]|\\z[se]|^(?!.*\\).*%[adlwux]\+.*%[adlwux.-]|^\^?%[adlw]\+"
        r"|^[\w/.-]*[\w/-]\*\.[a-z]{2,4}$|/\*\*/",
    ),
    Sign(
        "its backslashes seem doubled, as in a string literal. Write each once",
        always=rf"{_PAIR}[dswDSW](?:[*+?{{)\]-]|\$?$|\\\\)|^\^?\\\\\+|^\\\\\[.*\\\\\]"
        rf"|^(?=(?:[^\\]|\\\\)*+$)(?!.*{_ESCAPED_BACKSLASH}).*{_PAIR}(?:[bdswDSW.-]|\(.*\\\\\)|\$.)",
    ),
    Sign(
        "it seems to have lost its backslashes, as in d{3} for \\d{3}. Put them back",
        always=r"^(?!.*\\).*(?<![A-Za-z])(?:d\{\d|[dw]\+(?![^\[]*\]))",
    ),
    Sign(
        "a count in braces is cut short or holds a space, so it is read as text. Write it as "
        "{2,3}, and in a table, quote a cell that holds a comma",
        always=r"(?<!\\)\{\d+,?$|^\d+\}|(?<!\\)\{(?: +\d+,? *\d* *|\d+ *, +\d* *|\d+;\d+)\}",
    ),
    Sign(
        "it seems to have been changed by a web page or an editor: it holds a character that "
        "can't be seen, a dash for a hyphen, an HTML entity, an ellipsis or a garbled encoding",
        always=r"[\xa0\xad\u200b\u2060\ufeff\ufffd](?![^\[]*\])|\[[^\]]*\w[–—‐‑−]\w|[ÃÂ][\x80-\xbf]|â€"
        r"|\(\?P?&lt;|^(?=.*[\\\[]).*&lt;.*&gt;|\[[^\]]*&(?:amp|lt|gt|quot);[^\[]*\]|…$",
    ),
    Sign(
        "it looks like prose, or like the header of a table. Remove it",
        always=rf"{TABLE_HEADER}|^(?:[\w,.:;'()/-]+ ){{2,}}[\w,.:;'()/-]+$",
        lines_only=True,
    ),
    Sign(
        "a name or another column seems to stand beside the pattern. Keep only the patterns, or "
        "save them as a table in .csv or .tsv, with a header",
        always=rf"{_NOT_VERBOSE}.*\t(?![^\[]*\])|^\| .* \|\s*$|^{_NAME}(?: {{2,}}| => )[^\s*+?{{]"
        r"|^[A-Za-z]++_\w++(?: = |: )[\\\[]",
        if_common=rf"^\s*\"?{_NAME}(?: {_NAME}){{0,3}}\"?(?: *[=:] +|=|:(?!/))\S"
        rf"|^{_NAME} (?:[\\\[(^%]|\S+$)|^(?:[A-Z][A-Z0-9_]++|[a-z]++_\w++) \S|^[\w .-]++[,;]\S"
        rf"|{_END_OF_REGEX}(?:[,;] ?| \(|: ){_WORDS}$",
        lines_only=True,
    ),
    Sign(
        "it seems to have a list's bullet, number or comma. Remove that",
        always=r"^\s*(?:[-•–]|\d+[.)])\s+[\\\[(^]",
        if_common=r"^\s*(?:[-*•]|\d+[.):]) +\S|[^\\][,;]$",
        lines_only=True,
    ),
    Sign("it has a space at an end. Remove that, or write \\x20", always=_PADDED, lines_only=True),
    Sign(
        "it has a space or a line end at an end. Remove that, or write \\x20 or \\n",
        if_common=_PADDED,
    ),
)
_DECOMPOSED = Sign(
    "an accent is a character of its own, and won't match the accented letter. Save the file in "
    "Unicode's composed form, NFC"
)


def sign_in(pattern: str, is_line: bool = False, dialect: str | None = None) -> Sign | None:
    """The first sign that a pattern shows by itself."""
    if len(pattern) > _LONGEST:
        return None
    for sign in _SIGNS:
        if sign.native_to != dialect and _shows(sign, sign.always, pattern, is_line):
            return sign
    return _DECOMPOSED if len(unicodedata.normalize("NFC", pattern)) < len(pattern) else None


def signs_in(records: Sequence[tuple[str, bool]], dialect: str | None) -> list[Sign | None]:
    """The sign of each pattern in a file. With each comes whether it is a whole line."""
    found = [sign_in(pattern, is_line, dialect) for pattern, is_line in records]
    for sign in _SIGNS:
        clean = [n for n, shown in enumerate(found) if not shown]
        alike = [n for n in clean if _shows(sign, sign.if_common, *records[n])]
        showing = len(alike) + found.count(sign)
        if showing > 1 and showing >= len(clean) - len(alike):
            for n in alike:
                found[n] = sign
    return found


def could_be_misread(pattern: str) -> bool:
    """Whether it may be skipped or rewritten as a quoted value, whatever else is in the file."""
    if not pattern.isprintable() or sign_in(pattern):
        return True
    return any(_shows(s, s.if_common, pattern, False) for s in _SIGNS)


def _shows(sign: Sign, regex: str, pattern: str, is_line: bool) -> bool:
    applies = len(pattern) <= _LONGEST and (is_line or not sign.lines_only)
    return applies and bool(re.search(regex, pattern))
