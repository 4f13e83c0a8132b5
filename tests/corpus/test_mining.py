"""Regexes out of source code."""

import os

import pytest

from reanalogy.corpus.mining import mine, regexes_in


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import re as r; r.match('a', s)", ["a"]),
        ("import regex; regex.search(pattern='a', string=s)", ["a"]),
        ("from re import compile as c, I; c('a', I)", ["(?i)a"]),
        ("from re import *; findall('a', s, DOTALL)", ["(?s)a"]),
        ("c = re.compile\ndef f(): c(b'a')", ["a"]),
        ("def f():\n from re import match as m\n return lambda: m('a', s)", ["a"]),
        ("re.compile('a', re.X | re.IGNORECASE | re.U | unknown)", ["(?ix)a"]),
        ("F = re.M; F |= re.A; re.split('a', s, flags=F)", ["(?am)a"]),
        ("re.sub('a', 'b', s, 2); re.sub('a', 'b', s, 0, 2)", ["a", "(?i)a"]),
        ("A = 'a'; B: str = A + 'b'; B += 'c'; re.compile(B)", ["abc"]),
        ("A = 'a'; N = 2; re.compile(f'{A}{{{N}}}')", ["a{2}"]),
        ("re.compile('%s-%d%%' % ('a', 1)); re.compile('{}{x}'.format(1, x=2))", ["a-1%", "12"]),
        ("re.compile('|'.join(['a', re.escape('.')]))", [r"a|\."]),
        ("p = 'a'; re.match(p, s); p = 'b'; re.match(p, s)", ["a", "b"]),
        ("def f(): return re.match(LATER, s)\nLATER = 'a'", ["a"]),
        ("def f(x=re.compile('a')): return lambda: re.compile('b')", ["a", "b"]),
        ("class C:\n P = 'a'\n def f(self): re.match(self.P, s)\nre.match(C.P, s)", ["a", "a"]),
        ("P = 'a'\nclass C:\n P = 'b'\n def f(self): re.match(P, s)", ["a"]),
        ("if re.match('a', s).group(re.compile('b')): pass", ["a", "b"]),
        # None of these is a known pattern.
        ("p = 'a'\ndef f(p): re.match(p, s)", []),
        ("p = 'a'\nfor p in ps: re.match(p, s)", []),
        ("p = 'a'\n[re.match(p, s) for p in ps]", []),
        ("n = x + 2; re.compile('a{%d}' % n); re.compile(f'a{n + 1}')", []),
        ("def f(): p = 'a'\ndef g(): re.match(p, s)", []),
        ("re.compile(f'a{x}'); re.compile('a' + x); re.compile('%s' % x)", []),
        ("re.escape('a'); s.split('a'); compile('a'); rx.match('a')  # re.match('a')", []),
        ("from sympy import re; re.match('a')", []),
        ("a = 'ab'\n" + "a = a + a\n" * 60 + "re.compile(a)", []),
        ("re.compile('%999999999999s' % 'a'); re.compile('{:999999999999}'.format('a'))", []),
    ],
    ids=lambda value: str(value)[:40],
)
def test_calls(write, source, expected):
    found = regexes_in(write("a.py", f"import re\n{source}"))
    assert [pattern for pattern, _ in found] == expected


LEXER = b"""
import re
class Toy(RegexLexer):
    name = r'[a-z]+'
    tokens = {
        'root': [
            include('space'),
            (name + ':', Label, ('#pop', 'other')),
            (words(('if', 'else')), Keyword),
        ],
        'space': [(r'\\s+', Text)],
    }
    flags = re.MULTILINE | re.IGNORECASE

class NotOne:
    tokens = {'root': [('a', 1)]}
"""


def test_lexer_tables(write):
    assert regexes_in(write("a.py", LEXER)) == [("(?i)[a-z]+:", 8), (r"(?i)\s+", 11)]


def test_a_folder_is_mined_past_unreadable_files(tmp_path, write):
    good = write("src/pkg/a.py", "# coding: latin-1\nimport re\nre.match('é', s)".encode("latin-1"))
    write("src/python2.py", "print 'hello'")
    write("src/binary.py", b"\x00\xff")
    write("src/deep.py", "x = " + "+".join("a" * 50_000))
    (tmp_path / "src/dangling.py").symlink_to("nowhere")
    os.mkfifo(tmp_path / "src/pipe.py")
    for ignored in [".git/a.py", "env/lib/a.py", "env/pyvenv.cfg", "notes.txt"]:
        write(f"src/{ignored}", "import re\nre.match('no', s)")

    records, files_read, unreadable = mine([str(tmp_path / "src")])
    assert records == [{"pattern": "é", "file": str(good), "line": 3}]
    assert (files_read, len(unreadable)) == (1, 5)
