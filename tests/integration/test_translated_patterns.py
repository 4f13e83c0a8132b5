"""Facts of translated patterns, checked by Node, and by PCRE through grep."""

# ruff: noqa: SIM905

import json
import random
import shutil
import subprocess

import pytest

from reanalogy.rules import Rule, RuleError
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
def test_node_accepts_every_fact_and_agrees_on_plain_text():
    count = 5000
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
