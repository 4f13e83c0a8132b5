import pytest

from reanalogy.corpus import SPLITS, Corpus, load_corpus, loading
from reanalogy.corpus.building import Entry, build_corpus
from reanalogy.corpus.mixing import mixture
from reanalogy.errors import UserError


def built(patterns, dialect="python"):
    return build_corpus("part", list(map(Entry, patterns)), dialect)


def test_a_mixture_is_the_corpus_of_all_its_parts_rules(patterns):
    parts = [built([*patterns[:200], "("]), built(patterns[150:])]
    whole = built([*patterns[:200], "(", *patterns[150:]])
    for ordered in (parts, parts[::-1]):
        mixed = mixture("both", ordered)
        assert (mixed.fingerprint, mixed.funnel) == (whole.fingerprint, whole.funnel)


def test_a_rule_that_any_part_trains_on_is_never_tested_on(write, monkeypatch, capsys):
    named = built([rf"id{number}-\d+" for number in range(40)])
    monkeypatch.setattr(loading, "_load_named", lambda *_: named)
    rows = [f"{named.train[0]},test", f"^{named.train[1]}$,val", f"({named.test[0]}),train"]
    path = write("rules.csv", "\n".join(["pattern,split", *rows, "[a-z]+,test"]))
    mixed = load_corpus("pypi+file", path=path)
    assert set(mixed.train) == {*named.train, f"({named.test[0]})"}
    assert (mixed.val, set(mixed.test)) == (named.val, {*named.test[1:], "[a-z]+"})
    assert mixed.funnel.dropped == {"in_two_splits": 3}
    assert "left out of val and test" in capsys.readouterr().err


def test_a_saved_corpus_loads_without_its_overlap_and_stays_as_it_is(tmp_path):
    saved = Corpus("a", "python", (r"\d+",), ("[0-9]+", "x.+"), (r"\d+", "x(.+)", "y.+", "("))
    saved.save(tmp_path / "a.json")
    corpus = load_corpus("file", path=tmp_path / "a.json")
    assert list(map(corpus.split, SPLITS)) == [(r"\d+",), ("x.+",), ("y.+", "(")]
    assert Corpus.read(tmp_path / "a.json") == saved


def test_dialects_are_never_mixed_in_silence():
    with pytest.raises(UserError, match=r"data\.dialect=python"):
        mixture("a+b", [built([r"\d+"]), built(["[0-9]+"], "brics")])


def test_a_file_joins_a_named_corpus(write, monkeypatch):
    monkeypatch.setattr(loading.Environment, "patterns", lambda _: [r"\d+"])
    corpus = load_corpus("local+file", path=write("rules.txt", "[a-z]+\n"))
    assert (corpus.name, set(corpus.patterns)) == ("local+file", {r"\d+", "[a-z]+"})


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("local+pipy", "no corpus 'pipy'"),
        ("local+", "no corpus ''"),
        ("local+file", "needs a path"),
    ],
)
def test_a_bad_part_is_named(name, message):
    with pytest.raises(UserError, match=message):
        load_corpus(name)
