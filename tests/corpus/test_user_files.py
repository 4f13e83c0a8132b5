"""Rules files as people save them."""

import json

import pytest

from reanalogy.corpus import SPLITS, load_corpus, user_files
from reanalogy.errors import UserError

RULES = [r"\d{2,3}", ' é;"[a-z]+" ']
RECORDS = [{"name": "x", "Pattern": rule} for rule in RULES]
QUOTED = '" é;""[a-z]+"" "'
FORMS = {
    "plain.txt": f"{RULES[0]}\n\n{RULES[1]}\n  \n",
    "no-suffix": "\n".join(RULES),
    "strings.json": json.dumps(RULES),
    "objects.JSON": json.dumps(RECORDS, indent=2, ensure_ascii=False),
    "wrapped.json": json.dumps({"version": 1, "rules": RECORDS}, indent=2),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "jq.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "strings.jsonl": "\n".join(map(json.dumps, RULES)),
    "nested.json": json.dumps({"a": {"b": [{"regexp": RULES[0]}], "c": {"regex": RULES[1]}}}),
    "repeated-key.json": f'{{"regex": {json.dumps(RULES[0])}, "regex": {json.dumps(RULES[1])}}}',
    "list.yml": f"---\n- '{RULES[0]}'\n- '{RULES[1]}'\n---\n",
    "tagged.yaml": f"a: &a !!python/name:os.system {RULES[0]}\nb: {{regex: *a}}\n---\n"
    f"rule: a name\nmatch:\n  pattern: '{RULES[1]}'\n",
    "named.toml": f"day = 2020-01-01\n[patterns]\na = '{RULES[0]}'\nb = '{RULES[1]}'\n",
    "two-headers.csv": f"Rules;12\nRule;Rule\nregex;type\n{RULES[0]};regex\n{QUOTED};regex\n",
    "commas.csv": f'rule,pattern\na,"{RULES[0]}"\n,\nb,{QUOTED}\n',
    "semicolons.csv": f"sep=;\nREGEX;id\n{RULES[0]};1\n{QUOTED};2\n",
    "titled.csv": f'My rules\n\nid, Pattern\n1, "{RULES[0]}"\n2, {QUOTED}\n',
    "one-column.csv": f"pattern\n{RULES[0]}\n{QUOTED}\n",
    "table.txt": f"Rule name\tRegex\na\t{RULES[0]}\nb\t{QUOTED}\n",
    "tabs.tsv": f"id\tpattern\n1\t{RULES[0]}\t\n2\t{QUOTED}\t\n",
}


@pytest.fixture
def read(write):
    def read(name, content):
        path = write(name, content)
        return user_files.read_records(user_files.read_text(path), path)

    return read


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_rules(read, name):
    for encoding in ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]:
        for line_end in ["\n", "\r\n", "\r"]:
            entries = read(name, FORMS[name].replace("\n", line_end).encode(encoding))
            assert [entry.pattern for entry in entries] == RULES, (encoding, line_end)


def test_text_breaks_only_at_line_ends(read):
    assert [entry.pattern for entry in read("a.txt", "#a\x0cb\u2028c\n")] == ["#a\x0cb\u2028c"]


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.txt", "a\n\nb", [1, 3]),
        ("a.jsonl", '\n"a"\n\n{"pattern": "b"}', [2, 4]),
        ("a.csv", 'pattern,note\na,"two\nlines"\n\nb,\n', [2, 5]),
    ],
)
def test_entries_know_their_lines(read, name, content, lines):
    assert [entry.where for entry in read(name, content)] == [f"line {line}" for line in lines]


def test_nested_entries_know_their_paths(read):
    schema = {
        "required": ["pattern"],
        "properties": {"pattern": {"type": "string"}, "regex": {"items": [{"pattern": "a"}]}},
        "patternProperties": {"^x": {"pattern": "b"}},
    }
    entries = read("a.json", json.dumps(schema, indent=1))
    assert [(entry.where, entry.pattern) for entry in entries] == [
        ("properties.regex.items[0].pattern", "a"),
        ("patternProperties", ""),
        ("patternProperties.^x.pattern", "b"),
    ]


def test_a_row_that_names_patterns_is_no_header(read):
    entries = read("a.csv", 'pattern,type\nabc,regex\n"\\d{1,3}\\w",regex\n')
    assert [entry.pattern for entry in entries] == ["abc", r"\d{1,3}\w"]


def test_yaml_values_stay_text(read):
    assert [entry.pattern for entry in read("a.yaml", "[010, no, 1e3]")] == ["010", "no", "1e3"]


def test_utf16_needs_no_mark_whatever_it_starts_with(read):
    rules = ["一[a-z]+", r"Москва \d+"]
    for encoding in ["utf-16-le", "utf-16-be"]:
        entries = read("a.txt", "\n".join(rules).encode(encoding))
        assert [entry.pattern for entry in entries] == rules


def test_runs_of_carriage_returns(read):
    entries = read("a.txt", "a\r\r\nb" + "\r" * 1_000_000 + "c")
    assert [entry.where for entry in entries] == ["line 1", "line 2", "line 1000002"]


def test_a_long_cell_is_read(read):
    entries = read("a.csv", f"pattern,note\na+,{'x' * 150_000}\n{'y' * 150_000},\n")
    assert [entry.pattern for entry in entries] == ["a+", "y" * 150_000]


@pytest.mark.parametrize(
    ("name", "content", "line", "problem"),
    [
        ("a.jsonl", '{"pattern": "\\d"}\n{"pattern": "ok"}', 1, "each backslash twice"),
        ("a.jsonl", '{"pattern": "ok"}\n{"pattern": "cut sho', 2, "not valid JSON"),
        ("a.jsonl", '{"pattern": "ok"}\n{"pattern": null}', 2, "null where a pattern"),
        ("a.jsonl", '{"pattern": "ok"}\n{"text": "a"}', 2, 'no "pattern"'),
        ("a.csv", "pattern,id\na{2,3},1\nok,2", 2, "3 cells under 2 headings"),
        ("a.csv", 'pattern,id\n"[^"]*",1\nok,2', 2, "not valid CSV"),
        ("a.csv", "id,pattern\n1,ok\n2", 3, "nothing under 'pattern'"),
    ],
)
def test_a_bad_record_does_not_spoil_the_rest(read, name, content, line, problem):
    entries = read(name, content)
    assert [entry.pattern for entry in entries if not entry.problem] == ["ok"]
    (bad,) = (entry for entry in entries if entry.problem)
    assert bad.where == f"line {line}"
    assert problem in bad.problem


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "\n \n", "holds no patterns"),
        ("a.txt", "Москва".encode("utf-16-le"), "control characters"),
        ("a.txt", b"PK\x03\x04\x00 binary", "not plain text"),
        ("a.txt", '{"pattern": "a+"}\n', "starts like JSON"),
        ("a.xlsx", "a+", "aren't supported"),
        ("a.yaml", "a: 1\nregex: [0-9]+", "line 2.*single quotes"),
        ("a.yaml", 'regex: "\\d"', "single quotes"),
        ("a.yaml", "regex: \x01", "not valid YAML"),
        ("a.yaml", "- " * 100_000, "too deeply nested"),
        ("a.yaml", r"regex: [\d.]", "is a list.*single quotes"),
        ("a.yaml", "a+\nb+", "rename it to .txt"),
        (
            "a.yaml",
            "a: &0 a" + "".join(f"\nk: &{n + 1} [*{n}]" for n in range(999)),
            "nested|alias",
        ),
        ("a.yaml", "a: &a [*a]", "too deeply nested"),
        (
            "a.yaml",
            "a: &0 a" + "".join(f"\nk: &{n + 1} [*{n}, *{n}]" for n in range(40)),
            "aliases",
        ),
        ("a.toml", 'regex = "\\d"', "line 1.*single quotes"),
        ("a.toml", "a = " + "[" * 100_000, "too deeply nested"),
        ("a.toml", "a." * 200 + "regex = 'a'", "too deeply nested"),
        ("a.json", '[\n"a",\n"b" "c"]', "line 3: not valid JSON"),
        ("a.json", '["a",\n]', "line 2.*commas"),
        ("a.json", '{"": ' * 700 + "1" + "}" * 700, "too deeply nested"),
        ("a.json", "[" * 100_000, "too deeply nested"),
        ("a.json", '{"email": "a+", "zip": "b+"}', 'no "pattern" among the keys'),
        ("a.csv", "name,text\na,b\n", "no column is headed.*name,text.*--column"),
        ("a.csv", "pattern,regex\na,b\n", "both 'pattern' and 'regex'"),
        ("a.csv", 'id,pattern\n1,"a\n2,b\n', "line 2: a quote is never closed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unclear_file_is_refused_with_the_cause(read, name, content, message):
    with pytest.raises(UserError, match=message) as caught:
        read(name, content)
    assert name in str(caught.value)


def test_the_size_limit(read, monkeypatch):
    monkeypatch.setattr("reanalogy.utils.files.MAX_FILE_BYTES", 5)
    with pytest.raises(UserError, match="is over"):
        read("a.txt", "abcdef")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'Title\npattern,"US, old",UK\n[a-c]+,\\d+,[A-Z]+\n'),
        ("a.txt", "pattern\tUS, old\tUK\n[a-c]+\t\\d+\t[A-Z]+\n"),
        ("a.jsonl", json.dumps({"pattern": "[a-c]+", "US, old": r"\d+", "UK": "[A-Z]+"})),
        ("a.yaml", "pattern: '[a-c]+'\nx:\n  US, old: [\\d+]\n  UK: {zip: '[A-Z]+'}"),
    ],
)
def test_a_column_can_be_named(write, name, content):
    path = write(name, content)
    assert load_corpus("file", path=path, column="US, old").patterns == (r"\d+",)
    assert load_corpus("file", path=path, column="uk").patterns == ("[A-Z]+",)
    with pytest.raises(UserError, match="France"):
        load_corpus("file", path=path, column="France")


GIVEN = {name: [rf"{name}{number}-\d+" for number in range(6)] for name in SPLITS}
ROWS = [(rule, name) for name, rules in GIVEN.items() for rule in rules]
SYNONYMS = {"train": "Training", "val": " dev", "test": "TEST_SET"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "pattern,split\n" + "".join(f"{rule},{name}\n" for rule, name in ROWS)),
        ("a.csv", "Set;regex\n" + "".join(f"{SYNONYMS[name]};{rule}\n" for rule, name in ROWS)),
        ("a.jsonl", "\n".join(json.dumps({"pattern": r, "split": name}) for r, name in ROWS)),
        ("a.json", json.dumps(GIVEN)),
        ("a.json", json.dumps({SYNONYMS[n]: [{"regex": r} for r in GIVEN[n]] for n in GIVEN})),
        ("a.yaml", json.dumps([{"split": name, "patterns": GIVEN[name]} for name in GIVEN])),
    ],
    ids=lambda value: value[:16],
)
@pytest.mark.parametrize("dialect", [None, "python", "pcre"])
def test_given_splits_are_honoured(write, name, content, dialect):
    corpus = load_corpus("file", path=write(name, content), dialect=dialect)
    assert {split: sorted(corpus.split(split)) for split in SPLITS} == GIVEN


def test_a_blank_split_is_hashed_and_an_unknown_one_is_never_trained_on(write):
    rules = GIVEN["test"]
    rows = "".join(f"{rule},\n" for rule in rules) + "x\\d+,tset\n"
    corpus = load_corpus("file", path=write("a.csv", f"pattern,split\n{rows}"))
    assert (
        corpus.fingerprint == load_corpus("file", path=write("a.txt", "\n".join(rules))).fingerprint
    )
    assert corpus.funnel.skipped == ("line 8: its 'split' is 'tset'. Write train, val or test",)
