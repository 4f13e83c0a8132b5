"""The filter, the split, the fingerprint and the file format."""

import json
from dataclasses import replace

import pytest

from reanalogy.corpus import SPLITS, Corpus
from reanalogy.corpus.building import Entry, build_corpus
from reanalogy.errors import UserError

MANY = [rf"id{number}-\d+" for number in range(600)]


def build(patterns, dialect="python"):
    return build_corpus("test", [Entry(pattern) for pattern in patterns], dialect)


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("(unclosed", "invalid"),
        ("\ud800[a-z]+", "lone_surrogate"),
        (r"[^\s\S]", "matches_nothing"),
        ("[a-z]{65}", "only_longer_matches"),
        ("[a-z]" + "x" * 60, "too_long"),
        ("fixed", "too_few_facts"),
        ("[a-l]", "too_few_facts"),
        ("[a-l]?", "too_few_facts"),  # the empty string is no fact
        ("", "too_few_facts"),
    ],
)
def test_each_drop_has_its_reason(pattern, reason):
    corpus = build([pattern])
    assert (corpus.kept, corpus.funnel.dropped) == (0, {reason: 1})


def test_rules_right_at_the_limits_are_kept():
    assert build(["[a-m]", "[a-z]" + "x" * 59, "[a-z]{64}"]).kept == 3


def test_only_identical_text_is_a_duplicate():
    corpus = build([r"\d+", r"\d+", "[0-9]+", "(", "("])
    assert (corpus.funnel.read, corpus.kept) == (5, 2)
    assert corpus.funnel.dropped == {"invalid": 1, "duplicate": 2}


def test_spellings_of_one_rule_share_a_split():
    for n in range(20):
        corpus = build([rf"^x{n}\d+$", rf"x{n}(\d+)", rf"x{n}[0-9]+?"])
        assert sorted(len(corpus.split(split)) for split in SPLITS) == [0, 0, 3]


def test_a_rule_in_two_splits_stays_in_the_earlier_one():
    given = [(r"a\d+", "train"), (r"a\d+", "test"), ("^a[0-9]+$", "val"), (r"b\d+", "val")]
    given += [(r"b(\d+)", "test"), (r"c\d+", "test")]
    for ordered in (given, given[::-1]):
        corpus = build_corpus("test", [Entry(rule, split=name) for rule, name in ordered], "python")
        assert list(map(corpus.split, SPLITS)) == [(r"a\d+",), (r"b\d+",), (r"c\d+",)]
        assert corpus.funnel.dropped == {"in_two_splits": 3}


def test_a_spelling_without_a_split_follows_one_that_has():
    entries = [Entry(rule, split="test") for rule in MANY[:9]]
    entries += [Entry(f"^{rule}$") for rule in MANY[:9]] + [Entry(MANY[0])]
    corpus = build_corpus("test", entries, "python")
    assert (corpus.kept, len(corpus.test), corpus.funnel.dropped) == (18, 18, {"duplicate": 1})


def test_the_split_is_80_10_10_whatever_else_is_in_the_corpus():
    whole, part = build(MANY), build(MANY[::7])
    shares = [len(whole.split(split)) / len(MANY) for split in SPLITS]
    assert shares == pytest.approx([0.8, 0.1, 0.1], abs=0.05)
    assert all(set(part.split(split)) <= set(whole.split(split)) for split in SPLITS)


def test_the_fingerprint_is_of_dialect_patterns_and_splits_only():
    corpus = build(MANY[:40])
    assert replace(build(["(", *reversed(MANY[:40])]), name="x").fingerprint == corpus.fingerprint
    changed = [
        replace(corpus, dialect="brics"),
        replace(corpus, train=corpus.train[1:]),
        replace(corpus, train=corpus.train[:-1], val=corpus.train[-1:] + corpus.val),
    ]
    assert corpus.fingerprint not in [each.fingerprint for each in changed]


def test_a_saved_corpus_reads_back_equal(tmp_path):
    corpus = build([*MANY[:30], "é\n\\d+ ", "("])
    corpus.save(tmp_path / "corpus.json")
    assert Corpus.read(tmp_path / "corpus.json") == corpus


# Runs resume from files like this one. Never edit it; add one for each new version.
VERSION_1 = {
    "format": "reanalogy-corpus",
    "version": 1,
    "name": "local",
    "dialect": "python",
    "fingerprint": "882fd69a9b3648ec",
    "funnel": {"read": 4, "dropped": {"invalid": 1}, "skipped": []},
    "train": ["[a-z]+"],
    "val": ["\\d+"],
    "test": ["é.*"],
}


def test_version_1_stays_readable(write):
    corpus = Corpus.read(write("corpus.json", json.dumps(VERSION_1)))
    assert (corpus.train, corpus.val, corpus.test) == (("[a-z]+",), (r"\d+",), ("é.*",))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(VERSION_1)[:-9], "damaged"),
        (json.dumps({**VERSION_1, "val": []}), "damaged"),
        (json.dumps({**VERSION_1, "version": 2}), "Upgrade"),
        ("[]", "not a saved corpus"),
        (b"\xff\x00\x80", "damaged"),
    ],
)
def test_a_bad_corpus_file_is_explained(write, content, message):
    with pytest.raises(UserError, match=message):
        Corpus.read(write("corpus.json", content))
