"""Pinned downloads, against a server on this machine, and the published formats."""

import hashlib
import io
import pickle
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from reanalogy.corpus import load_corpus
from reanalogy.corpus.sources import PUBLISHED, Download, Source, pickled_list
from reanalogy.errors import UserError

CONTENT = b"hello\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def download(server):
    url = f"http://127.0.0.1:{server.server_port}/rules.txt"
    return Download("rules.txt", url, hashlib.sha256(CONTENT).hexdigest())


def test_a_file_is_downloaded_once(download, write):
    served = write("served/rules.txt", CONTENT)
    assert download.fetch() == CONTENT
    served.unlink()
    assert download.fetch() == CONTENT


def test_a_damaged_download_is_fetched_again(download, write):
    write("served/rules.txt", CONTENT)
    write("cache/downloads/rules.txt", CONTENT[:3])
    assert download.fetch() == CONTENT


def test_a_wrong_checksum_leaves_nothing_behind(download, write, cache):
    write("served/rules.txt", b"something else")
    with pytest.raises(UserError, match="wrong checksum"):
        download.fetch()
    assert not list(cache.rglob("*"))


def test_a_failed_download_names_the_way_round(download, server):
    with pytest.raises(UserError, match=r"answered 404.*REANALOGY_DATA"):
        download.fetch()
    server.shutdown()
    server.server_close()
    with pytest.raises(UserError, match=r"connection failed.*REANALOGY_DATA"):
        download.fetch()


def test_the_data_folder_comes_first_and_is_verified_too(download, write, monkeypatch):
    monkeypatch.setenv("REANALOGY_DATA", str(write("data/rules.txt", CONTENT).parent))
    assert download.fetch() == CONTENT
    copy = write("data/rules.txt", b"edited")
    with pytest.raises(UserError, match="wrong checksum"):
        download.fetch()
    assert copy.read_bytes() == b"edited"


def test_the_git_blob_hash_is_the_one_git_prints(download, write):
    write("served/rules.txt", CONTENT)
    blob = "ce013625030ba8dba906f756967f9e9ca394464a"
    assert download._replace(checksum=blob).fetch() == CONTENT


@pytest.fixture
def stand_in(server, write, monkeypatch):
    """Serve these contents in place of a published corpus's files, keeping its readers."""

    def stand_in(name, *contents):
        source, left = PUBLISHED[name], iter(contents)

        def served(file):
            write(f"served/{file.name}", content := next(left))
            url = f"http://127.0.0.1:{server.server_port}/{file.name}"
            return file._replace(url=url, checksum=file._digest(content))

        both = [list(map(served, files)) for files in (source.files, source.subtracted)]
        monkeypatch.setitem(PUBLISHED, name, Source(source.dialect, *both))

    return stand_in


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize(
    "kind", [list, set, np.array, partial(np.array, dtype=object), lambda x: list(np.array(x))]
)
def test_the_authors_list_less_their_bad_rules(stand_in, kind, protocol):
    listed = pickle.dumps([r"\d+", "[a-z]&[0-9]", "(", "bad.+"])
    stand_in("reanalogy", listed, pickle.dumps(kind(["bad.+", "é"]), protocol))
    corpus = load_corpus("reanalogy")
    assert (corpus.dialect, corpus.kept, corpus.funnel.dropped) == ("python", 2, {"invalid": 1})


def test_their_corpus_is_refused_if_the_bad_rules_cannot_be_read(stand_in):
    stand_in("reanalogy", pickle.dumps([r"\d+"]), pickle.dumps(np.arange(3)))
    with pytest.raises(UserError, match=r"that they subtract.*data=wild"):
        load_corpus("reanalogy")


@pytest.mark.parametrize("name", ["kb13", "nl_rx_turk"])
def test_brics_corpora_can_be_read_as_the_paper_did(stand_in, name):
    stand_in(name, b"~(a)\n[a-z]&[0-9]\n")
    assert load_corpus(name).patterns == ("~(a)",)
    assert load_corpus(name, dialect="python").patterns == ("[a-z]&[0-9]",)


def test_wild_joins_both_files(stand_in):
    lines = b'{"pattern": "[a-z]+"}\n{"pattern": "\\ud800.+"}\n{"pattern": "x.+"}\n'
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo("data/varyingExtractionMethods-regexes.json")
        member.size = len(lines)
        archive.addfile(member, io.BytesIO(lines))
    stand_in("wild", b'{"pattern": "[a-z]+"}\n{"pattern": "y.+"}\n', packed.getvalue())
    corpus = load_corpus("wild")
    assert (corpus.kept, corpus.funnel.dropped) == (3, {"lone_surrogate": 1, "duplicate": 1})


def test_the_unpickler_runs_nothing(tmp_path):
    class MakesFile:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    with pytest.raises(UserError, match="could run code"):
        pickled_list(pickle.dumps([MakesFile()]))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("content", [pickle.dumps({"a": 1}), pickle.dumps([1]), b"", b"junk"])
def test_other_pickles_are_refused(content):
    with pytest.raises(UserError, match="authors' list"):
        pickled_list(content)
