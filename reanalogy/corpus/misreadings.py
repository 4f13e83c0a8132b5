"""Detect records that are not the Python regex that their author meant, with the cause and fix.

Nearly any line is a valid regex, so the parser can't tell.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

from reanalogy.corpus.fields import Record
from reanalogy.rules import InvalidRule
from reanalogy.rules.dialects.translation import how_to_choose, is_delimited, translate

POSIX_CLASS = re.compile(r"\[:\^?(?:[a-z]{5}|word|xdigit|[<>]):\]")

_LONGEST = 200  # anything longer is far too long for a corpus, and would slow the search
_END = r"\s*[,;]?\s*$"
_NAME = r"[^\W\d][\w.-]*+"
_WORDS = r"[^\W\d_]{2}[\w ,.:;'()/-]*"
_NOT_VERBOSE = r"^(?!\s*\(\?[a-z]*x)"
_END_OF_REGEX = r"(?:[*+}$\])]|\\[dw])"
_ONE_TOKEN = r"(?:\((?!\?)[^()]*\)|\.[*+]\??)"  # `/(\d+)/` and `".*"` take what is between them
_BODY = r"(?:\\.|://|\[(?:\\.|[^\]\\])*\]|(?!\1)[^\\])++"  # up to the delimiter in group 1
_DOUBLED = r"(?<!\\)(?:\\\\)+"
_PATH_OR_TEX = r"""\\\\(?:["'/]?\]|[ac-zA-Z][a-z]{2}|b[a-z]+\{|\.[*+|)])"""

_SLASHES = f"it has slashes or other delimiters. Remove them, or {how_to_choose('javascript')}"
_QUOTES = "it has the quotes of a string literal. Remove them, and any prefix or comma"
_COLUMN = "a name or another column stands beside it. Remove that, or save a table with a header"
_BULLET = "it has a list's bullet, number or comma. Remove that"

Signs = Mapping[str, Sequence[str]]  # a message, and regexes for the records that get it

_SIGNS: Signs = {
    'it holds a backspace, as "\\b" gives in double quotes. Write each backslash twice': [
        r"^(?!.*[\0-\6\x1b]).*[\a\x08](?![^\[]*\])",
    ],
    "it is a comment or a heading, or ends in one. Remove that": [
        r"^\s*(?:#+|//+|;+|--|%|REM)\s+(?![*+?{]|\.[*+])\S",  # `# \d{5}`
        rf"^\s*(?:#+|//+|;+|--){_WORDS}$",  # #Zips, e.g. US
        r"^\s*(?:```|<!--\s|/\*.*\*/\s*$|\[(?=.*(.).*\1)[A-Za-z_. ]{8,}\]$)",  # [phone_numbers]
        rf"{_NOT_VERBOSE}.*\S\s+(?:(?:#|//)(?:\s+[^\s*+?{{]|{_WORDS}$)|\s#|\s//|/\* )",  # \d # zip
        rf"{_NOT_VERBOSE}.*{_END_OF_REGEX}\s+(?:(?:--?|[;–—]|[-=]>)\s+|\s){_WORDS}$",  # \d - zip
    ],
    "it is source code. Keep only the pattern, or for Python, run `reanalogy mine`": [
        r"""^\s*(?:\w+ )*[\w$.]+(?:: \w+)? :?= (?:/.+/[a-z]*|(?:[r@]|(?!.\())(["'`]).*\1)[,;]?$""",
        r"""\b(?:re\.[a-z]+|RegExp|Regex|Regex::new|compile|MustCompile|preg_\w+)\([r@]?["'`/]""",
        r"^s/.+/.*/[gi]*$|^e?grep -|\w\(\.\.\.\)",
    ],
    _SLASHES: [
        rf"^\s*(?:m|qr)?([/#~%@!])(?:\^.*|.*[^\\]\$)\1[a-zA-Z]*{_END}",  # @^\d+$@
        rf"^\s*(?:m|qr)?([/#~%@!]){_BODY}\1(?!.*(\w).*\2)[gimsuxyU]+{_END}",  # !\d+!i
        rf"^\s*(?:m|qr)?([/#~])(?![*+?]|\\\*|{_ONE_TOKEN}\1$){_BODY}\1{_END}",  # /\d+/
        r"^\s*(?:%r|qr|m)\{\D.*\}[a-z]*$|^/.*/(?:i|g|gi|ig|gm)$",  # %r{\d+}
    ],
    _QUOTES: [
        rf"""^\s*(?:[rR][bf]?|[bf]r|[bfu@=])(["'`]).*\1{_END}|^\s*[“‘„«].+[”’“»]{_END}""",  # @"\d"
        rf"""^\s*(["'`])(?!{_ONE_TOKEN}\1$|[*+?])(?:\\.|\1\1|(?!\1)[^\\])++\1{_END}""",  # "\d+"
        rf"""^\s*(["'`])(?:\^.*|.*[^\\]\$)\1{_END}""",  # "^[^"]+$"
        rf"""^\s*\[?r?(["']).*\1, *r?\1.*\1\]?{_END}|^\s*"[\w -]+": "[^"]*\\\\""",  # "a", "b"
        r"^'[=+@-][\\\[]|^<code>.*</code>$",  # '-\d+, as a spreadsheet guards it
    ],
    f"Python has no POSIX classes. Write [A-Za-z] or the like, or {how_to_choose('pcre')}": [
        POSIX_CLASS.pattern,
    ],
    "it refers to another pattern by name, as Grok's %{NAME} does. Write that out": [
        r"%\{[A-Z]\w+(?::[^{}\s]+)?\}|(?<!\\)(?:\{\{ ?\w+ ?\}\}|[$#]\{[A-Za-z_]\w+\})",
    ],
    "it is a glob, or in the syntax of grep, Vim, Java, .NET or Lua. Write it in Python's": [
        r"(?:\\\)|\]|\\[dw])(?:\\\{\d+,?\d*\\?\}|\\\+(?:\$?$|\\\)))",  # [0-9]\{5\}
        r"^\\<(?!.*(?:\[\^|[/=:@!]|\.[*+]|\(\?P)).*\\>$|^\\v[\^(<\[\\]|\\z[se]",  # \<[a-z]+\>
        r"&&\[|\w-\[\w+\]\]",  # [a-z&&[^x]]
        r"^(?!.*\\).*%[adlwux]\+.*%[adlwux.-]|^\^?%[adlw]\+",  # %d+
        r"^[\w/.-]*[\w/-]\*\.[a-z]{2,4}$|/\*\*/",  # report_*.csv
    ],
    "its backslashes are doubled, as in a string literal. Write each once": [
        rf"{_DOUBLED}[dswDSW](?:[*+?{{)\]-]|\$?$|\\\\)|^\^?\\\\\+|^\\\\\[.*\\\\\]",  # \\d+
        rf"^(?=(?:[^\\]|\\\\)*+$)(?!.*{_PATH_OR_TEX}).*{_DOUBLED}(?:[bdswDSW.-]|\(.*\\\\\)|\$.)",
    ],
    "it has lost its backslashes, as in d{3} for \\d{3}. Put them back": [
        r"^(?!.*\\).*(?<![A-Za-z])(?:d\{\d|[dw]\+(?![^\[]*\]))",
    ],
    "it is cut short, or a count in braces holds a space. Quote any cell that holds a comma": [
        r"(?<!\\)\{\d+,?$|^\d+\}|(?:\]|\\[dws])\{$|…$|[\w\]}]\.\.\.$",  # \d{2
        r"(?<!\\)\{(?: +\d+,? *\d* *|\d+ *, +\d* *|\d+;\d+)\}",  # \d{2, 3}
    ],
    "a web page or an editor left an invisible or garbled character in it. Type it again": [
        r"[\xa0\xad\u200b\u2060\ufeff\ufffd](?![^\[]*\])",
        r"\[[^\]]*\w[–—‐‑−]\w|[ÃÂ][\x80-\xbf]|â€",  # a dash for a hyphen, or cafÃ©
        r"\(\?P?&lt;|^(?=.*[\\\[]).*&lt;.*&gt;|\[[^\]]*&(?:amp|lt|gt|quot);[^\[]*\]",
    ],
    "an accent is a character of its own. Save the file in Unicode's composed form, NFC": [
        r"\w[\u0300-\u036f\u1161-\u1175\u3099\u309a](?!-.*\])",
    ],
}
_LINE_SIGNS: Signs = {  # these apply only to a whole line of text
    "it is prose. Remove it": [r"^(?:[\w,.:;'()/-]+ ){2,}[\w,.:;'()/-]+$"],
    _COLUMN: [
        rf"{_NOT_VERBOSE}.*\t(?![^\[]*\])|^\| .* \|\s*$",  # a tab, or | zip | \d+ |
        rf"^{_NAME}(?: {{2,}}| => )[^\s*+?{{]|^[A-Za-z]++_\w++(?: = |: )[\\\[]",  # zip_code: \d+
    ],
    _BULLET: [r"^\s*(?:[-•–]|\d+[.)])\s+[\\\[(^]"],
    "it has a space at an end. Remove that, or write \\x20": [
        rf"{_NOT_VERBOSE}(?:\s(?![*+?{{])|.*[^\\]\s$)",
    ],
}
# Real regexes look like these too, so they count only where most of a file shows them.
_WEAK_SIGNS: Signs = {
    _SLASHES: [r"^/.+/[gimsux]*$"],
    _QUOTES: [rf"""^\s*r?(["'`])(?!.*\[\^\\?\1).+\1{_END}"""],
}
_WEAK_LINE_SIGNS: Signs = {
    _BULLET: [r"^\s*(?:[-*•]|\d+[.):]) +\S|[^\\][,;]$"],
    _COLUMN: [
        rf"^\s*\"?{_NAME}(?: {_NAME}){{0,3}}\"?(?: *[=:] +|=|:(?!/))\S",  # US zip: \d+
        rf"^{_NAME} (?:[\\\[(^%]|\S+$)|^(?:[A-Z][A-Z0-9_]++|[a-z]++_\w++) \S",  # ZIP \d+
        rf"^[\w .-]++[,;]\S|{_END_OF_REGEX}(?:[,;] ?| \(|: ){_WORDS}$",  # zip,\d+ or \d+ (zip)
    ],
}


def rewrite_as_python(pattern: str) -> tuple[str, str] | None:
    """Return the Python regex and the syntax that was removed, if another syntax is certain."""
    if len(pattern) > _LONGEST:
        return None
    if raw := re.fullmatch(r"""\s*r("{3}|'{3}|"|')((?:(?!\1).)+)\1,?\s*""", pattern):
        return raw[2], "the quotes of a string literal"
    # Other letters may be the end of a path, as in `/\d+/img`.
    has_anchor_or_flags = re.search(
        rf"^\s*/\^|(?:[^\\]\$/|/(?:g?im?s?u?|gm?s?u?|ig)){_END}", pattern
    )
    may_be_greps = re.search(r"\\[(){}|+?<>]|^\s*[/#~]", pattern)
    with suppress(InvalidRule):
        if has_anchor_or_flags and is_delimited(pattern, "javascript"):
            return translate(pattern, "javascript"), "the slashes of a JavaScript literal"
        if POSIX_CLASS.search(pattern) and not may_be_greps:
            return translate(pattern, "pcre"), "POSIX classes"
    return None


def misreadings(records: Sequence[Record], strict: bool = False) -> list[str]:
    """Return why each record is ambiguous, or "". If `strict`, even one weak sign counts."""
    sure = [_message(record, _SIGNS, _LINE_SIGNS) for record in records]
    weak = [_message(record, _WEAK_SIGNS, _WEAK_LINE_SIGNS) for record in records]
    clean = sum(1 for n, record in enumerate(records) if record.pattern and not sure[n] + weak[n])
    counts, needed = Counter(weak), 1 if strict else max(2, 2 * clean)
    return [sure[n] or (sign if counts[sign] >= needed else "") for n, sign in enumerate(weak)]


def _message(record: Record, signs: Signs, line_signs: Signs) -> str:
    if len(record.pattern) <= _LONGEST:
        for message, regexes in [*signs.items(), *(line_signs.items() if record.is_line else ())]:
            if any(re.search(regex, record.pattern) for regex in regexes):
                return message
    return ""
