"""JavaScript and PCRE patterns in Python's syntax. tests/integration/ asks those engines too."""

import random
import re

import pytest
import regex

from reanalogy.cli.main import main
from reanalogy.rules import InvalidRule, Rule
from reanalogy.rules.dialects.translation import translate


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
