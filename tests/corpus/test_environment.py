"""The `local` corpus."""

import sys
import sysconfig

from reanalogy.corpus import load_corpus


def test_local_mines_only_python_and_our_dependencies(tmp_path, write, monkeypatch):
    def install(name, source, *requirements, version="1"):
        lines = [f"Name: {name}", f"Version: {version}"]
        lines += [f"Requires-Dist: {requirement}" for requirement in requirements]
        write(f"site-packages/{name}-1.dist-info/METADATA", "\n".join(lines))
        write(f"site-packages/{name}-1.dist-info/RECORD", f"{name}/code.py,,")
        write(f"site-packages/{name}/code.py", source)

    def compiling(pattern):
        return f"import os, re\nre.compile({pattern!r})\n1 / 0"

    write("lib/textwrap.py", compiling("[a-z]+"))
    write("lib/json/broken.py", "import re\ndef (")
    write("lib/sitecustomize.py", compiling("site.+"))
    write("lib/site-packages/other.py", compiling("other.+"))
    install("reanalogy", "", "Direct>=1", "missing", 'private; extra == "dev"')
    install("direct", "from re import sub\nsub('[0-9]+', '', '')", "indirect")
    install("indirect", "class A(RegexLexer):\n tokens = {'a': [('#.*', 1)]}", "direct")
    install("private", compiling("secret.+"))
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(tmp_path / "lib"))
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site-packages"), *sys.path])
    assert set(load_corpus("local").patterns) == {"[a-z]+", "[0-9]+", "#.*"}

    install("indirect", "import regex as rx\nrx.match('[A-Z]+', '')", version="2")
    assert "[A-Z]+" in load_corpus("local").patterns
