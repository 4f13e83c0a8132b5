"""Splits, seeded draws, episodes and suite items stay the same."""

import hashlib
import json
from pathlib import Path
from random import Random

import pytest

from reanalogy import Rule
from reanalogy.cli.main import main
from reanalogy.corpus import load_corpus
from reanalogy.rules import distinct_facts
from reanalogy.scoring import Grid, make_episodes, sweep
from reanalogy.utils.seeds import stable_seed

HERE = Path(__file__).parent
KB13 = HERE.parents[2] / "shared/data/corpora/kb13.txt"

# A rule for each way in which the sampler finds its facts.
RULES = {
    "plain": (r"(?i)(get|put) /[^,\s]+\.\d{2,}", "python"),
    "beyond ASCII": (r"[α-ω]{2,4}é?", "python"),
    "fitted to the limit": (r"(\w{5,20},){6,}", "python"),
    "fitted with choices and groups": (r"((x|[yz]\d)\w{4,20},){6,}\2", "python"),
    "assertions checked by re": (r"\b\w+\b \B-\d", "python"),
    "assertions checked in place": (r"(\w+\s?)+\b!", "python"),
    "lookahead": (r"(?=.*\d)(?=.*[A-Z])\w{8}", "python"),
    "lookbehind": (r"(?!0)\d{1,3}(?<!5)", "python"),
    "backreference": (r"(?P<key>[a-z]+)=(?P=key)", "python"),
    "conditional": (r"(<)?\w+(?(1)>|;)", "python"),
    "atomic": (r"(?>a|ab)[b-z]*+\d", "python"),
    "search": (r"\w+(?<=ing)", "python"),
    "search with long repeats": (r"(?=.{30})\w+", "python"),
    "search beyond printable ASCII": (r"(?![ -~]).\d+", "python"),
    "search with a backreference": (r"(?=(\w{3})\1)\w+", "python"),
    "intersection": (r"([a-z]*)&(.*z.*)", "brics"),
    "complement": (r"~(.*[e7].*)", "brics"),
    "word boundary": (r".*\bred\b.*", "brics"),
    "search for word boundaries": (r".*(\b[a-z]+\b.*){3}", "brics"),
}
SUITES = [
    "reanalogy",
    "flore",
    "flore_paper",
    "solver_learner",
    "solver_learner_paper",
    "symbolic",
    "symbolic_cot",
    "symbolic_errors",
    "symbolic_paper",
    "symbolic_units",
]


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def test_stable_seed(golden):
    parts = [(), (0,), ("0",), (0, "episode", r"\d+"), ("episode", 0), (-1, 2**70, "é'\n")]
    assert [stable_seed(*each) for each in parts] == golden["stable_seed"]


def test_splits_and_fingerprint(corpus, golden):
    found = {
        "fingerprint": corpus.fingerprint,
        "val": list(corpus.val),
        "test": list(corpus.test),
        "dropped": corpus.funnel.dropped,
    }
    assert found == golden[f"corpus: {corpus.dialect}"]


@pytest.mark.skipif(not KB13.exists(), reason="needs KB13 in ../shared/data/corpora")
def test_kb13_fingerprint(tmp_path, golden):
    # All of it is too slow to build, and a rule's split doesn't depend on the other rules.
    (tmp_path / "part.txt").write_bytes(b"\n".join(KB13.read_bytes().splitlines()[::20]))
    part = load_corpus("file", path=tmp_path / "part.txt", dialect="brics")
    assert part.fingerprint == golden["corpus: a twentieth of kb13"]


@pytest.mark.parametrize("way", RULES)
def test_seeded_draws(way, golden):
    rule, rng = Rule(*RULES[way]), Random(1)
    more = [rule.sample(12, rng), rule.sample(2, rng, 40), distinct_facts(rule, 5, rng)]
    assert [*rule.sample(2, seed=0), digest(more)] == golden[f"draws: {way}"]


def test_draws_under_a_raised_limit(golden):
    facts = Rule(r"[a-z]{0,280}\d+").sample(5, seed=0, max_length=300)
    assert digest(facts) == golden["draws: a raised limit"]


def test_draws_of_a_search_that_runs_out_of_steps(golden):
    facts = Rule(r"(\w+\s?)+(?<=(a))\2").sample(12, seed=1)
    assert digest(facts) == golden["draws: out of steps"]


def test_the_sample_command_draws_the_same(capsys, golden):
    main(["sample", r"[A-Z]{2}-\d+", "--seed", "0"])
    assert capsys.readouterr().out.splitlines() == golden["draws: the command"]


def test_episodes(corpus, golden):
    episodes = make_episodes(corpus.patterns, corpus.dialect, n_rules=None, seed=0)
    parts = ["pattern", "seed", "facts", "held_out", "unseen", "near_misses"]
    found = {part: digest([getattr(episode, part) for episode in episodes]) for part in parts}
    assert found == golden[f"episodes: {corpus.dialect}"]


def test_baselines(corpus, golden):
    episodes = make_episodes(corpus.patterns, corpus.dialect, n_rules=10, seed=1)
    samples = sweep(None, episodes, Grid(("direct",), (2,), (1, 5, 12)), batch_size=8)
    samples = sorted(samples, key=lambda sample: (sample.rule, sample.n_facts))
    found = {
        method: digest(
            [
                (s.facts, s.fact, s.inferred_rule, s.verdict, f"{s.scores.get('rule_score', 0):f}")
                for s in samples
                if s.method == method
            ]
        )
        for method in ("copy", "mutate", "template")
    }
    assert found == golden[f"baselines: {corpus.dialect}"]


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.usefixtures("stored")
def test_suite_items(suite, golden):
    data = ["data=file", "data.path=corpus.json", "split=train"] if suite == "reanalogy" else []
    main(["evaluate", f"suite={suite}", *data, "seed=0", "limit=2", "export=items.jsonl"])
    families = {}
    for item in map(json.loads, Path("items.jsonl").read_bytes().splitlines()):
        row = [item[key] for key in ("task", "setting", "id", "prompt", "oracle", "cluster")]
        # The one change: small models copied this placeholder.
        row[3] = row[3].replace(r"inside \boxed{}.", r"as \boxed{sum}.")
        families.setdefault(item["task"].partition("_")[0], []).append(row)
    found = {family: digest(sorted(rows)) for family, rows in families.items()}
    assert found.items() >= golden[f"items: {suite}"].items()
