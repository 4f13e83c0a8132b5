"""JavaScript and PCRE spellings, checked against Node and against PCRE itself, through grep."""

# ruff: noqa: SIM905

import json
import random
import re
import shutil
import subprocess

import pytest
import regex

from reanalogy.cli.main import main
from reanalogy.rules import InvalidRule, Rule, RuleError
from reanalogy.rules.dialects.translation import translate

ATOMS = r"""
    a b k S 1 - _ é Ж ß ſ İ K . . \d \D \w \W \s \S \n \r \t \/ \. \x41 \cJ \0 \xa0 { ] a{,2}
    [a-z] [^a] [\w-.] [^\W_] [\s\S] [^\s] [^\S\n] [а-яё] [^\x20-~] [^\0-\x7f] [\b] [a[] [+--] [\d,-]
    [^0-9] [0-9] [^a-zA-Z0-9_] [^\0-\uffff] \p{L} \P{L} \p{Lu} [\p{Ll}\d] [^\p{L}\p{N}] \p{Greek}
""".split()
JAVASCRIPT = [
    *ATOMS,
    *r"[^] [] \v \u2028 \u{1F600} 😀 𐐀 \p{Script=Greek} \k<n> [\u00c0-\u017f]".split(),
]
PCRE = [*ATOMS, *r"\h \H \v \R \N \z \Z \A \e \x{e9} \Qa.*\E [\Q]-\E] []a] \g{-1} \pL".split()]
PCRE += "[[:alpha:]] [[:^digit:]] [^[:punct:]a] [[:upper:]_] (?i) (?-i) (?s) (?x)".split()
ASSERTIONS = ["^", "$", r"\b", r"\B", r"\1"]
GROUPS = ["(", "(", "(?:", "(?<n>", "(?=", "(?!", "(?<=", "(?<!"]
REPEATS = ["", "", "", "", "*", "+", "?", "{2}", "{1,3}", "+?"]
NODE = """
const cases = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(cases.map(([body, flags, texts]) => {
    try { new RegExp(body, flags); } catch { return null; }
    const whole = new RegExp(`(?:${body})(?![^])`, flags + "y");
    return texts.map(text => (whole.lastIndex = 0, whole.test(text)));
})));
"""
PLAIN_TEXTS = ["", "a", "A", "k", "1", "-", " ", "ab", "a1", "a a", "aa", "S_", "{", "a{,2}"]


def generated(rng, atoms, depth=2):
    parts = []
    for _ in range(rng.randint(1, 3)):
        if (kind := rng.random()) < 0.12:
            parts.append(rng.choice(ASSERTIONS))
        elif kind < 0.4 and depth:
            options = [generated(rng, atoms, depth - 1) for _ in range(rng.choice([1, 1, 2]))]
            group = rng.choice(GROUPS)
            repeat = "" if group[-1] in "=!" else rng.choice(["", "", "?", "{1,2}"])
            parts.append(f"{group}{'|'.join(options)}){repeat}")
        else:
            parts.append(rng.choice(atoms) + rng.choice(REPEATS))
    return "".join(parts)


def drawn(count, dialect, atoms, letters, seed=0):
    """Of `count` generated patterns, those that give facts."""
    rng = random.Random(seed)
    for _ in range(count):
        body = generated(rng, atoms)
        flags = "".join(letter for letter in letters if rng.random() < 0.35)
        try:
            rule = Rule(translate(f"/{body}/{flags}", dialect))
            yield body, flags, rule, rule.sample(20, seed=1, max_length=16)
        except RuleError:
            continue


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.parametrize("count", [200, pytest.param(5000, marks=pytest.mark.slow)])
def test_node_accepts_every_fact_and_agrees_on_plain_text(count):
    cases = list(drawn(count, "javascript", JAVASCRIPT, "imsu"))
    asked = json.dumps([(body, flags, facts + PLAIN_TEXTS) for body, flags, _, facts in cases])
    node = subprocess.run(["node", "-e", NODE], input=asked, text=True, capture_output=True)
    answers = json.loads(node.stdout)
    assert sum(map(bool, answers)) > count / 4
    for (body, flags, rule, facts), accepted in zip(cases, answers, strict=True):
        expected = [True] * len(facts) + list(map(rule.matches, PLAIN_TEXTS))
        assert accepted in (None, expected), (body, flags, rule, facts)


def grep(pattern, texts):
    command = ["grep", "-azcP", "-e", pattern]
    records = "".join(f"{text}\0" for text in texts).encode()
    return subprocess.run(command, input=records, capture_output=True, env={"LC_ALL": "C"})


def test_pcre_accepts_every_fact():
    if not shutil.which("grep") or grep(r"\h", [" "]).returncode:
        pytest.skip("needs grep -P")
    checked = 0
    for body, flags, rule, facts in drawn(120, "pcre", PCRE, "ims"):
        # With -z, grep reads `$` as `\z`. In the C locale, it reads bytes.
        facts = [fact for fact in facts if fact.isascii() and "\0" not in fact]
        if facts and body.isascii() and "$" not in body:
            found = grep(rf"(*NO_AUTO_POSSESS)\A(?{flags}:{body})\z", facts)
            checked += found.returncode == 0
            assert found.returncode == 2 or int(found.stdout) == len(facts), (body, flags, rule)
    assert checked > 15


@pytest.mark.parametrize(
    ("dialect", "pattern", "python"),
    [
        ("javascript", r"/^[A-Z]{2}-\d+$/gi", r"(?i)^[A-Z]{2}-\d+$"),
        ("javascript", r"/[/]\/x/,", r"[/]\/x"),
        ("javascript", r"/api/v\d+", r"/api/v\d+"),
        ("javascript", r"/^(?=.*\d)(?!.*\s).{8,}$/", r"^(?=.*\d)(?!.*\s).{8,}$"),
        ("javascript", r"/^[а-яё]+\d$/i", r"(?i)^[а-яё]+\d$"),
        ("javascript", r"(?<year>\d{4})-\k<year>\x31", r"(?P<year>\d{4})-(?:\1)1"),
        ("javascript", r"/(')?\w+\1/", r"(')?\w+(?(1)\1)"),
        ("javascript", r"/(?![0-9])\d|é\b/", r"(?![0-9])[0-9]|é(?a:\b)"),
        ("javascript", r"/[^]a{,2}[\w-.]/", r"[\s\S]a\{,2}[\w\-.]"),
        ("javascript", r"^\p{Braille}+\u{1F600}", "^[\u2800-\u28ff]+😀"),
        ("pcre", r"[[:alpha:]]{3}[^[:xdigit:]_]", r"[A-Za-z]{3}[^0-9A-Fa-f_]"),
        ("pcre", r"\A\v+\Q1+1\E\z", r"\A[\n-\r\x85\u2028\u2029]+1\+1\Z"),
        ("pcre", "#a/ b # note#x", r"#a/ b # note#x"),
        ("pcre", r"~a/ \d+ # note~x", r"a/\d+"),
        ("pcre", r"(?i)a(b(?-i)c|d)e", r"(?i)a(b(?-i:c)|(?-i:d))e"),
        ("pcre", r"(?'x'\w)\g{-1}[[:^alpha:]]", r"(?P<x>\w)\1[^A-Za-z]"),
    ],
)
def test_translations(dialect, pattern, python):
    assert translate(pattern, dialect) == python


@pytest.mark.parametrize(
    ("dialect", "pattern", "reason"),
    [
        ("javascript", r"/\p{L}/", "needs the u flag"),
        ("javascript", r"/a\z/", "choose pcre"),
        ("javascript", "[[:alpha:]]", "choose pcre"),
        ("javascript", r"/[\w--\d]/v", "set operations"),
        ("javascript", r"/(?:(a)|b)+\1/", "may be unset"),
        ("javascript", "/(?<=a+)b/", "fixed-width"),
        ("pcre", r"\((?R)?\)", "no equivalent"),
        ("pcre", r"a\Kb", r"\K has no equivalent"),
        ("pcre", "/a+/U", "flag U"),
        ("pcre", "a{,3}", "versions"),
        ("pcre", r"\p{Nope}", "no Unicode property"),
        ("pcre", "(" * 5000 + ")" * 5000, "nests more than"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_translated_is_refused(dialect, pattern, reason):
    with pytest.raises(InvalidRule, match=re.escape(reason)):
        translate(pattern, dialect)


@pytest.mark.parametrize("dialect", ["javascript", "pcre"])
def test_any_text_gives_a_python_pattern_or_a_rule_error(dialect):
    rng, valid = random.Random(0), 0
    for _ in range(800):
        text = "".join(rng.choices(r"ab\\\()[]{}|*+?^$.,-10<>=!:#/ QEgikpxu", k=rng.randint(0, 9)))
        try:
            translated = translate(text, dialect)
        except InvalidRule:
            continue
        valid += Rule(translated).pattern == translated
    assert valid > 100


@pytest.mark.parametrize("name", [r"\p{Lu}", r"\p{L}", r"\P{L}", r"[^\p{N}a]", r"[\p{Ll}_]"])
@pytest.mark.parametrize("dialect", ["javascript", "pcre"])
def test_a_unicode_property_is_translated_exactly(dialect, name):
    text = "".join(map(chr, range(0x378))) + "Жж٣Ⅷ中😀"
    assert re.findall(translate(name, dialect), text) == regex.findall(name, text)


def test_sample_translates_on_request(capsys):
    main(["sample", "--dialect", "pcre", r"/[[:digit:]]\p{Lu}/"])
    printed = capsys.readouterr()
    assert regex.fullmatch(r"([0-9]\p{Lu}\n){5}", printed.out)
    assert not printed.err


@pytest.mark.parametrize(
    ("pattern", "meant"), [("/a+/i", "(?i)a+"), ("[[:alpha:]]+", "[A-Za-z]+"), ('r"a+"', "a+")]
)
def test_sample_refuses_another_syntax_unless_told_it_is_python(capsys, refused, pattern, meant):
    assert f"Write '{meant}'" in refused(main, ["sample", pattern])
    main(["sample", pattern, "--dialect", "python", "--seed", "0"])
    printed = capsys.readouterr()
    assert (printed.out.splitlines(), printed.err) == (Rule(pattern).sample(5, seed=0), "")


def test_sample_says_nothing_of_a_pattern_that_only_looks_odd(capsys, refused):
    for pattern in [r"/\d+/", r'"\w+"', r"# \d+"]:
        main(["sample", pattern])
        assert not capsys.readouterr().err
    for pattern in [r"\p{L}", "[:alpha:]+"]:
        assert "--dialect" in refused(main, ["sample", pattern])
