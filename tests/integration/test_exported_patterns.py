"""Exported patterns, run by Python, Node and `grep -P`."""

import json
import re
import shutil
import subprocess

import pytest

from reanalogy import Rule
from reanalogy.rules.dialects.export import to_syntax

SPACED_PATTERNS = r"""
    \d+ \w+ \s \D \W \S . [\s\S] .{2} [^,]{2} \w{2} [0-9]+ [^\W\d_]+ [\W_] [^\d\s] [\w\s-]+
    [а-я]+ [à-ÿ\d]+ [^а-я] [一-鿿]+ [\wа-яé]+ 😀+ [😀-🙏a]+ [😀😎] [^😀a] [\U0001d400-\U0001e000]
    (?i:ok|k) (?i:é)\d (?s:.) (?a:\w+) (a|bc) (a|b)(c|) (ab)+?c{,2} (?!(?:12|a\.)\Z)\w+\.?
    \-\_\#\/ [\]\[\\^/-] [:=.] a{ \{1\} \x00\v\a\t \u2028|\U000e0001|\xa0
"""
PATTERNS = ["", *SPACED_PATTERNS.split()]
PLAIN = [*"a\n _/-", "", "12", "12\n", "a\n", "a.", "OK", "bc", "abc", "ac", "a1"]
ODD = [*"\r\x1c\x85\xa0\u2003\u2028\ufeff\u212a٣²éÉд中😀😎𝐀", "é1", "José", "😀😀", "a😀", "да"]

NODE = """
const cases = JSON.parse(require("fs").readFileSync(0, "utf8"));
const verdicts = ([pattern, texts], flag) => texts.map(t => eval(`/${pattern}/${flag}`).test(t));
console.log(JSON.stringify(["", "u"].map(flag => cases.map(each => verdicts(each, flag)))));
"""


def cases(syntax):
    """Anchored patterns, each with some strings and Python's verdicts on them."""
    for pattern in PATTERNS:
        draws = Rule(pattern).sample(5, seed=0)
        for texts in (PLAIN + draws, PLAIN + ODD, ["a", "€"]):
            verdicts = [bool(re.fullmatch(pattern, text)) for text in texts]
            yield to_syntax(pattern, syntax, anchored=True, texts=texts), texts, verdicts


def test_a_search_in_python_finds_only_whole_strings():
    for pattern, texts, verdicts in cases("python"):
        assert [bool(re.search(pattern, text)) for text in texts] == verdicts, pattern


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_node_agrees_with_the_u_flag_and_without():
    given = list(cases("javascript"))
    output = subprocess.check_output(["node", "-e", NODE], input=json.dumps(given), text=True)
    for found in json.loads(output):
        for (pattern, _, expected), verdicts in zip(given, found, strict=True):
            assert verdicts == expected, pattern


def grep(pattern, texts):
    """Whether it finds the pattern in each. They end in NULs, so that they may hold line ends."""
    command = [shutil.which("grep") or "grep", "-Panz", "-e", pattern]
    given = "".join(f"{text}\0" for text in texts).encode()
    done = subprocess.run(command, input=given, capture_output=True, env={"LC_ALL": "C.UTF-8"})
    numbers = {int(found.split(b":")[0]) for found in done.stdout.split(b"\0") if found}
    return done.stderr or [number in numbers for number, _ in enumerate(texts, 1)]


def test_grep_agrees():
    if not shutil.which("grep") or grep("^.$", ["é"]) != [True]:
        pytest.skip("needs a grep with -P, and the C.UTF-8 locale")
    for pattern, texts, verdicts in cases("pcre"):
        kept = [pair for pair in zip(texts, verdicts, strict=True) if "\0" not in pair[0]]
        assert grep(pattern, [text for text, _ in kept]) == [v for _, v in kept], pattern
