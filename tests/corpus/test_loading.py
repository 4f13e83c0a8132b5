"""Loading by name, and the cache behind it."""

from pathlib import Path

import pytest

from reanalogy.corpus import Corpus, building, load_corpus
from reanalogy.corpus import cache as cache_module
from reanalogy.corpus.loading import add_to_cache
from reanalogy.corpus.sources import PUBLISHED, Download
from reanalogy.errors import UserError

COPIES = Path(__file__).resolve().parents[2].parent / "shared" / "data" / "corpora"
TINY = Corpus("tiny", "python", (r"\d+",), (), ())


def patterns(corpus):
    return set(corpus.patterns)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "pipy"}, "Choose from local, pypi"),
        ({"name": "file"}, "needs a path"),
        ({"name": "local", "path": "rules.txt"}, "takes no path"),
        ({"name": "local", "column": "regex"}, "takes no path, column"),
        ({"name": "local", "dialect": "perl"}, "no dialect"),
        ({"name": "local", "dialect": "brics"}, "holds Python regexes"),
        ({"name": "file", "path": "missing.txt"}, "Can't read missing.txt"),
        ({"name": "file", "path": "."}, "reanalogy mine"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(UserError, match=message):
        load_corpus(**arguments)


def test_a_cached_load_builds_no_rule_and_still_reports_skips(write, monkeypatch, capsys):
    path = write("rules.txt", "\\d+\n(\n")
    first = load_corpus("file", path=path)
    capsys.readouterr()
    monkeypatch.setattr(building, "Rule", None)
    assert load_corpus("file", path=path) == first
    assert "rules.txt, line 2: " in capsys.readouterr().err


def test_an_edit_or_another_dialect_is_not_served_from_the_cache(write):
    path = write("rules.txt", "[a-z]+&[0-9]+\n")
    assert load_corpus("file", path=path).kept == 1
    assert load_corpus("file", path=path, dialect="brics").kept == 0
    assert patterns(load_corpus("file", path=write("rules.txt", r"\d+"))) == {r"\d+"}


def test_a_new_sampler_rebuilds(monkeypatch):
    cache_module.cached("tiny", "key", lambda: TINY)
    monkeypatch.setattr(cache_module, "SAMPLER_VERSION", -1)
    other = Corpus("tiny", "python", (), (), ())
    assert cache_module.cached("tiny", "key", lambda: other) == other


def test_a_damaged_cache_file_is_rebuilt(cache):
    cache_module.cached("tiny", "key", lambda: TINY)
    (file,) = cache.rglob("*.json")
    file.write_bytes(file.read_bytes()[:50])
    assert cache_module.cached("tiny", "key", lambda: TINY) == TINY == Corpus.read(file)


def test_a_cache_that_cannot_be_written_names_the_fix(write, monkeypatch):
    monkeypatch.setenv("REANALOGY_CACHE", str(write("a-file", "")))
    with pytest.raises(UserError, match="Set REANALOGY_CACHE"):
        cache_module.cached("tiny", "key", lambda: TINY)


@pytest.mark.skipif(not (COPIES / "kb13.txt").exists(), reason="needs ../shared/data/corpora")
def test_kb13_reads_as_published(monkeypatch):
    monkeypatch.setenv("REANALOGY_DATA", str(COPIES))
    lines = PUBLISHED["kb13"].patterns()
    assert (len(lines), len(set(lines)), lines[0]) == (824, 732, "~(.*e.*)")


def test_a_published_corpus_that_was_built_elsewhere_needs_no_download(monkeypatch):
    monkeypatch.setattr(Download, "fetch", lambda _: pytest.fail("It tried to download."))
    built = Corpus("wild", "python", (r"a\d+",), (), ())
    add_to_cache("wild", built)
    assert load_corpus("wild") == built
