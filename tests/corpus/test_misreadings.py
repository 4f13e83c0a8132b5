"""A record is read as it was meant, or skipped with the cause. No wrong rule is kept.

The cases, here and in cases/, are model-written and model-labelled.
"""

import json
import re
from pathlib import Path

import pytest

from reanalogy import Rule
from reanalogy.corpus import Corpus, load_corpus
from reanalogy.corpus.fields import Record
from reanalogy.corpus.misreadings import misreadings
from reanalogy.corpus.sources import PUBLISHED
from reanalogy.errors import UserError

HERE = Path(__file__).resolve().parent
CASES = [
    json.loads(line)
    for name in ("rule_files", "misread_files")
    for line in (HERE / f"cases/{name}.jsonl").read_bytes().splitlines()
]
COPIES = HERE.parents[2] / "shared" / "data" / "corpora"
PLAIN = [rf"lot{number}-\d+" for number in range(12)]


def meanings(patterns):
    return {Rule(pattern).normal_form for pattern in patterns}


@pytest.fixture
def load(write, capsys):
    """The patterns kept of a file, and what was said about it."""

    def load(name, content, **options):
        path = write(name, content)
        try:
            kept, said = set(load_corpus("file", path=path, **options).patterns), ""
        except UserError as error:
            kept, said = set(), str(error)
        return kept, (said + capsys.readouterr().err).replace(str(path), "")

    return load


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}-{case['name']}")
def test_cases(case, load):
    for _ in ("built", "cached"):
        kept, said = load(case["name"], case["text"].encode(case["encoding"]))
        if case["rules"] is None:
            assert re.search(case["message"], said, re.IGNORECASE)
            continue
        assert meanings(kept) <= meanings(case["rules"])
        if meanings(kept) != meanings(case["rules"]):
            assert case.get("message")
            assert re.search(case["message"], said, re.IGNORECASE)


AMBIGUOUS_LINES = {
    "delimiters": [
        *(r"!\d{3}!i", r"%[a-z]+%i", r"/a/\d+/i"),
        *(r"/\d{5}/", r"~^\d+$~u", r"#[a-z]+\d#i", r"/\w+/img", r"/https?://\w+/", r"m/\d+/"),
        *(r"/(\d{3})-(\d{4})/", r"/[^/]+\.js/", r"/\d+/,", r"%r{\d+}", r"@^\d+$@", r"/\w+ \d/x"),
    ],
    "quotes": [
        *(r'"\d{5}"', r"'[a-z]+',", r"`\d+`", r"“\d+”", r'@"\d+"', r'b"\d+"', r'="\d+"'),
        *(r'"\\d+", "\\w+"', r'"zip": "\\d{5}",', r'"\"[a-z]+\""', r'rf"\d+"'),
    ],
    "source code": [
        *(r"zip = re.compile(r'\d{5}')", r"const zip = /\d{5}/;", r'ZIP = r"\d{5}"'),
        *(r'zip = "\d{5}"', r"s/\d+/x/g", "os.system(...)"),
    ],
    "doubled": [
        *(r"\\d{5}", r"[a-z]+\\.com", r"\\bfoo[a-z]+\\b", r"\\([0-9]+\\)", r"\\\\d+", r"[\\w.]+"),
        *(r"[a-z]+\\s[a-z]+", r"^\\+[0-9]+", r"\\$[0-9]+", r"id\\d-\w+", r'r"\\d+"'),
    ],
    "comment": [
        *("# Matches e.g. dates.", "#Dates, e.g. ISO", "// v1.2", "; old ones.", "-- e.g. zips"),
        *(r"# \d{5}", r"\d{5} # zip", r"\d{5} #zip", r"\d{5}  // 5 digits", r"[a-z]+ # \w too"),
        *(r"\d{5} - US zip code", r"\d{5}   US zip", "/* v1.2 */", "<!-- v1.2 -->"),
        *("[international_phone_numbers]", "# ---- v1.2 ----", r"\d{5}  ; zip"),
    ],
    "POSIX": [r"[:alpha:]+", r"[[:digit:]]\{3\}", r"[[:alpha:]]\+"],
    "grep": [
        *(r"[0-9]\{5\}", r"\<[a-z]+\>", r"[0-9]\+", "[a-z&&[^x]]+", "[a-z-[aeiou]]+", "%d+%.%d+"),
        "report_*.csv",
    ],
    "by name": [r"%{WORD}-\d+", r"{{year}}-\d\d", r"${year}-\d\d"],
    "lost its backslashes": ["[A-Z]d{3}", "[a-z]-w+"],
    "cut short": [r"[a-z]\d{2, 3}", r"[a-z]\d{2", r"[a-z]\d{", r"\d+…", r"\d+-abc..."],
    "web page": ["\\d+\xa0", "\u200b\\d+", "[a–z]+", r"(?&lt;n&gt;\d+)", r"cafÃ©\d+"],
    "NFC": ["e\u0301+."],
    "prose": ["Our postal codes, v1.2"],
    "column": ["zip\t\\d{5}", r"| zip | \d{5} |", r"zip_code = \d{5}", r"zip    \d{5}"],
    "bullet": [r"- \d{5}", r"1. [a-z]+"],
    "space": [r"\d+ ", r"  \d+"],
}


@pytest.mark.parametrize(
    ("line", "cause"), [(line, cause) for cause, lines in AMBIGUOUS_LINES.items() for line in lines]
)
def test_one_ambiguous_line_among_many_is_skipped(load, line, cause):
    kept, said = load("a.txt", "\n".join([*PLAIN, line]))
    assert kept == set(PLAIN)
    assert cause in said
    assert "--dialect python" in said


def test_the_python_dialect_takes_every_record_literally(load):
    lines = {r"/\d+/i", r'r"\d+"', r"[[:alpha:]]+\d", r"# \d+", r"\\d+\w", r"\d+ "}
    assert load("a.txt", "\n".join(lines))[0].isdisjoint(lines)
    assert load("a.txt", "\n".join(lines), dialect="python")[0] == lines
    assert load("a.csv", "regex,flags\n[a-z]+,i\n", dialect="python")[0] == {"[a-z]+"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "'(\\d+)'\n'(\\w+)'", "quotes"),
        ("a.txt", "/(\\d+)/\n/(\\w+)/", "slashes"),
        ("a.txt", "zip: \\d{5}\ntag: [a-z]+", "name"),
        ("a.txt", "US zip: \\d{5}\nShort tag: [a-z]+", "name"),
        ("a.txt", "# v1.2\n# v1.3\n# v1.4\nzip \\d{5}\ntag [a-z]+", "name"),
        ("a.txt", "zip=\\d{5}\ntag=v\\d+\nid=[a-z]+", "name"),
        ("a.txt", "\\d{5},zip\n[a-z]+,tag", "column"),
        ("a.txt", "\\d{5} (zip)\n[a-z]+ (tag)", "column"),
        ("a.txt", "\\d{5},\n[a-z]+,", "comma"),
        ("a.txt", "| Name | Regex |\n|--|--|\n| zip | \\d{5} |", "table"),
        ("a.go", "// Zips, v1.2\nzip.Match(x)", "source code"),
        ("a.ini", "[rules]\nzip = \\d{5}", "source code"),
        ("a.txt", "(?x)\n\\d{3}\n-\\d{4}", "spans lines"),
        ("a.csv", "regex,flags\n[a-z].+,re.I | re.S\n", "'flags'"),
        ("a.json", '{"regex": "a.+", "options": ["CASE_INSENSITIVE", "DOTALL"]}', "'options'"),
        ("a.json", '[["zip v1.2", "[0-9]+"]]', "a list where"),
        ("a.yaml", "{language: go, rule: {pattern: a.b}}", "Semgrep"),
        ("a.csv", "Regex patterns\nid,expr\n1,\\d+\n2,[a-z]+", "column"),
        ("a.csv", "Rule,Match pattern\nZip v1.2,\\d+", "--column"),
        ("a.csv", "regex;note\n[a-z]+;\\d+\n", "next cell"),
        ("a.csv", "regex,note,id\n(a,b)\\d+\n", "next cell"),
        ("a.csv", "regex,note\n\\w+,.*\n", "next cell"),
        ("a.csv", "regex,note\n\\d+ ,a\n", "space"),
        ("a.csv", 'regex,note\n"\\d+\n",a\n', "line end"),
        ("a.csv", "regex,flags\n[a-z]+,34\n", "'flags' is '34'"),
        ("a.csv", "regex,ignore case\n[a-z]+,maybe\n", "'ignore case' is 'maybe'"),
        ("a.csv", "pattern,is_regex\nv1.2,FALSE\n", "'is_regex' is 'FALSE'"),
        ("a.csv", "pattern,id\né\\d+,1\n".encode("cp1252"), "not UTF-8"),
        ("a.json", '[{"pattern": "v1.?", "type": "glob"}]', "'type' is 'glob'"),
        ("a.json", '["# Codes, v1.2", "\\"\\\\d+\\""]', "comment"),
        ("a.json", '{"pattern": "a \\\\d+", "verbose": true}', "'verbose'"),
        ("a.yaml", "regex: |\n  [a-z]+\n", "line end"),
        ("a.yaml", "regex: >-\n  [a-z]+\n  -\\d+\n", "joins lines"),
        ("a.yaml", "regex: a[a-z]+\n  \\d+\n", "joins lines"),
        ("a.yaml", "- é[a-z]+ #[0-9a-f]{6}\n", "comment"),
        ("a.yaml", "regex: '\\\\d+'", "doubled"),
        ("a.yaml", "- {id: a, languages: [go], pattern-either: [{pattern: a.b}]}", "Semgrep"),
        ("a.toml", 'regex = "\\b[a-z]+"', "backspace"),
        ("a.toml", "regex = '''\n[a-z]+\n'''", "line end"),
    ],
)
def test_nothing_is_kept_and_the_cause_is_named(load, name, content, cause):
    kept, said = load(name, content)
    assert not kept
    assert cause in said


@pytest.mark.parametrize(
    ("name", "content", "meant"),
    [
        ("a.txt", "/[a-z]+/gi\n/^\\d+\\/$/,\nr'''\\w+'''", ["(?i)[a-z]+", r"\d+/", r"\w+"]),
        ("a.json", '["[[:upper:]_]+", "/a\\\\d+/g"]', ["[A-Z_]+", r"a\d+"]),
        ("a.js", "const a = /[a-z]+/i, b = /'\\w+'/;", ["(?i)[a-z]+", r"'\w+'"]),
        ("a.csv", "regex,Flags\na.+,gi\nb.+,re.I\nc.+,-", ["(?i)a.+", "(?i)b.+", "c.+"]),
        ("a.csv", "regex,Case Sensitive\na.+,No\nb.+,TRUE\nc.+,", ["(?i)a.+", "b.+", "c.+"]),
        ("a.csv", "regex,case\na.+,insensitive\nb.+,sensitive", ["(?i)a.+", "b.+"]),
        ("a.csv", "regex,options,flag\na.+,RegexOptions.IgnoreCase,red", ["(?i)a.+"]),
        ("a.csv", 'regex,other regex,note\n\\d+,\\w+,\n"a.+ ",b.+,', [r"\d+", "a.+ "]),
        ("a.csv", "id , regex , note\n1  , \\d+   , a", [r"\d+"]),
        ("a.json", '{"regex": "a.+", "flags": ["i", "s"]}', ["(?is)a.+"]),
        ("a.json", '["a.+\\n", "# .*"]', ["a.+\n", "# .*"]),
        ("a.conf", "[a-z]+\n\\d+", ["[a-z]+", r"\d+"]),
        (
            "a.txt",
            "ERROR \\d+\nINV \\d+\n\\d+\n[a-z]+",
            [r"ERROR \d+", r"INV \d+", r"\d+", "[a-z]+"],
        ),
        ("a.json", '{"regex": "a.+", "options": {"ignoreCase": true}}', ["(?i)a.+"]),
        ("a.yaml", "flags: i\nrules: [{regex: a.+}, {regex: b.+, flags: ''}]", ["(?i)a.+", "b.+"]),
        ("a.yaml", "x: &x {nocase: yes}\nrules: [{<<: *x, regex: a.+}]", ["(?i)a.+"]),
        ("a.yaml", "- \\d+  # digits\n- a.+ # any\n- 'b.+' #c", [r"\d+", "a.+", "b.+"]),
        ("a.yaml", "regex: |\n  (?x)\\d+  # digits\n  [a-z]\n", [r"\d+[a-z]"]),
        ("a.toml", "verbose = true\n[[r]]\nregex = 'a.+'\nignore_case = true", ["(?i)a.+"]),
        ("a.yaml", "# Köln\n- \\d+".encode("cp1252"), [r"\d+"]),
        ("a.json", '[{"regex": "a.+", "by": "Zoë"}]'.encode("cp1252"), ["a.+"]),
        ("a.csv", "regex,note\na.+,東京\n".encode("shift_jis"), ["a.+"]),
    ],
)
def test_what_is_plain_is_read_as_meant(load, name, content, meant):
    kept, said = load(name, content)
    assert meanings(kept) == meanings(meant)
    assert "Skipped" not in said


def test_real_regexes_that_look_odd_are_kept_in_silence(load):
    rules = {
        *(r"/(\d+)/", r'"([^"]*)"', r'"[^"]*"', r"'.*?'", r"/api/v\d+/items", r"/api/v\d+/"),
        *(r"/home/[a-z]+/img", r"(?:[^\\/]|\\.)+"),
        *(r"ERROR \d+", r"[\b\t]+\w", r"#\w+", r"#[0-9a-f]{6}", r"issue #\d+", r"//.*", r" +\w"),
        *(r'"(?:[^"\\]|\\.)*"', r"C:\\Users\\[a-z]+", r"\\begin\{\w+\}", r"[\\/]\w+", r"\$\{\w+\}"),
        *(r"\d+\+\d+", r"\d+%", r"id{2}\w", r"--\w+", r"\d+ - \d+", r"Total: \d+", r"<!--.*-->"),
        *(r"/\*.*\*/", r"(?x) \d+  # digits", r"\w+, \w+", r"\d+ items found", r"[A-Za-z_]", "#.*"),
    }
    kept, said = load("a.txt", "\n".join(sorted(rules)))
    assert kept == rules
    assert "line" not in said


def test_every_cause_is_shown_before_any_is_repeated(load):
    assert "doubled" in load("a.txt", "# v1.2\n" * 30 + r"\\d+")[1]


@pytest.mark.parametrize("dialect", ["brics", "pcre", "javascript"])
def test_other_dialects_skip_comments_and_quotes_too(load, dialect):
    assert load("a.txt", '# v1.2\n"[a-z]+"\n[0-9]+', dialect=dialect)[0] == {"[0-9]+"}


def test_a_rewritten_record_is_reported_and_the_report_is_saved(write, tmp_path):
    corpus = load_corpus("file", path=write("a.txt", "/[a-z]+/g\n/\\d+/i\n"))
    assert corpus.funnel.notices[0].startswith("line 1: '[a-z]+', as it had the slashes")
    corpus.save(tmp_path / "saved.json")
    assert Corpus.read(tmp_path / "saved.json") == corpus


def test_a_corpus_cached_by_an_older_reader_is_rebuilt(write, monkeypatch):
    path = write("a.txt", "\n".join(PLAIN))
    with monkeypatch.context() as older:
        older.setattr("reanalogy.corpus.loading.READER_VERSION", 0)
        older.setattr("reanalogy.corpus.user_files.read_records", lambda *_: [Record(".+", "")])
        assert load_corpus("file", path=path).kept == 1
    assert load_corpus("file", path=path).kept == len(PLAIN)


def test_a_translated_file_is_a_python_corpus(write):
    python = load_corpus("file", path=write("python.txt", "(?i)[a-z]+\n(?P<n>\\d+)"))
    source = "// a /b/ c\nconst a = /[a-z]+/gi, b = x / y / z;\nf(/(?<n>\\d+)/, RegExp(s), /\\z/)"
    corpus = load_corpus("file", path=write("a.js", source), dialect="javascript")
    assert corpus.fingerprint == python.fingerprint
    assert [message[:7] for message in corpus.funnel.skipped] == ["line 3:"] * 2
    with pytest.raises(UserError, match="Only a file"):
        load_corpus("pypi", dialect="pcre")


@pytest.mark.parametrize("dialect", ["pcre", "javascript"])
def test_a_unicode_property_is_never_narrowed(load, dialect):
    kept, said = load("a.txt", "\\p{Lu}+\n[\\p{L}_]\\d\n\\p{Braille}+", dialect=dialect)
    assert kept == {"[\u2800-\u28ff]+"}
    assert said.count("exact translation is too long") == 2


@pytest.mark.slow
@pytest.mark.skipif(not COPIES.exists(), reason="needs ../shared/data/corpora")
@pytest.mark.parametrize(("name", "share"), [("pypi", 0.01), ("kb13", 0), ("nl_rx_turk", 0)])
def test_few_real_patterns_look_ambiguous(monkeypatch, name, share):
    monkeypatch.setenv("REANALOGY_DATA", str(COPIES))
    patterns = [pattern for pattern in PUBLISHED[name].patterns() if len(pattern) <= 64]
    signs = misreadings([Record(pattern, "", is_line=name != "pypi") for pattern in patterns])
    assert sum(map(bool, signs)) <= share * len(patterns)
