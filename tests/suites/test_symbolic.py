"""The symbolic suite's items, checked against what their prompts say."""

import codecs
import json
import re
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

import pytest
import suite_items

from reanalogy.errors import UserError
from reanalogy.suites.symbolic import SUITE, ordering
from reanalogy.suites.symbolic.sentences import our_sentences, read_sentences

FLAWED = ["results_validation", "rules_validation", "incorporation"]
SENTENCES = [f'Café {n}: "İt\'s_fine", 5* | so #{n} says Zoë.' for n in range(6)]


def draw(name="symbolic", limit=4, **changes):
    return suite_items.draw(name, limit, **changes)


def question(item):
    return item.prompt.rpartition("Your problem\n")[2]


def mean(items, baseline, metric):
    scores = [item.judge(item.baselines[baseline]).scores for item in items]
    return fmean(score[metric] for score in scores if metric in score)


@pytest.mark.parametrize(
    ("name", "settings"), [("", 30), ("_paper", 30), ("_errors", 12), ("_units", 10), ("_cot", 10)]
)
def test_the_oracle_earns_full_marks(name, settings):
    items = draw(f"symbolic{name}")
    assert len({(item.task, item.setting, item.id) for item in items}) == 4 * settings
    for item in items:
        verdict = item.judge(item.oracle)
        assert set(verdict.scores.values()) == {1}
        assert verdict.scores.keys() <= SUITE.meanings.keys()
        assert json.loads(json.dumps([verdict.answer, item.details]))[0]


def implied(task, text):
    """The true rules or results, worked out from a question's text and nothing else."""
    kind, experiment = task.split("/")
    results = experiment in ("application", "results_validation")
    if kind == "grouping":
        polygons = dict(re.findall(r"(?m)^Polygon (\d+): (.*)", text))
        if results:
            groups = {kind: n for n, kind in re.findall(r"Rule (\d+): (.*)", text)}
            return {n: groups[kind] for n, kind in polygons.items()}
        return {n: polygons[first] for n, first in re.findall(r"Group (\d+): Polygon (\d+)", text)}
    if kind == "ordering":
        if results:
            ranking = re.findall(r"Rank \d+: (.*)", text)
            colors = sorted(re.search("Unsorted: (.*)", text)[1].split(", "), key=ranking.index)
        else:
            rows = re.findall("Sorted: (.*)", text)
            pairs = {pair for row in rows for pair in pairwise(row.split(", "))}
            colors = list(TopologicalSorter({b: [a] for a, b in pairs}).static_order())
            assert set(pairwise(colors)) <= pairs  # so no other order fits
        return {str(n): color for n, color in enumerate(colors, start=1)}
    original = re.search("Original: (.*)", text)[1].lower()
    if results:
        rules = dict(re.findall(r"(\w) -> (\w)", text))
        words = enumerate(re.findall("[a-z]+", original), start=1)
        return {f"{w}.{n}": rules[old] for w, word in words for n, old in enumerate(word, start=1)}
    mapped = re.search("Mapped: (.*)", text)[1].lower()
    return {old: new for old, new in zip(original, mapped, strict=True) if old.isalpha()}


@pytest.mark.parametrize("errors", [3, 15])
def test_each_answer_and_each_error_follows_from_the_prompt(errors):
    for item in draw(limit=20, shots=0, errors=errors):
        shown, needed = item.details["shown"], item.details["needed"]
        truth = implied(item.task, question(item))
        assert needed == {key: value for key, value in truth.items() if shown.get(key) != value}
        if item.task.endswith(tuple(FLAWED)):
            assert len(needed) == (0 if int(item.id.split("-")[1]) % 2 else errors)


def test_the_units_are_the_papers():
    assert len(set(ordering.COLORS)) == len(ordering.COLORS) == 49
    groupings = draw(tasks="grouping", experiments="application", shots=0, limit=20)
    for item in groupings:
        groups = list(item.details["needed"].values())
        assert (len(groups), len(set(groups))) == (30, 15)
    assert {"white", "silver"} <= set(re.findall(r"\w+", "".join(map(question, groupings))))
    for item in draw(tasks="ordering", experiments="application", shots=0):
        colors = list(item.details["needed"].values())
        assert (len(colors), len(set(colors))) == (20, 15)
    assert len(set(our_sentences())) > 2500
    assert all(20 <= len(sentence) <= 100 for sentence in our_sentences())


def test_a_constant_answer_beats_the_shift_but_not_the_permutations():
    only = {"tasks": "mapping", "experiments": "induction", "shots": 0, "limit": 20}
    assert mean(draw("symbolic_paper", **only), "shift_3", "full_accuracy") == 1
    assert mean(draw(**only), "shift_3", "partial_accuracy") < 0.15


def test_trivial_strategies_earn_chance():
    for experiment in FLAWED:
        items = draw(experiments=experiment, shots=0)
        for baseline in ("always_yes", "always_no"):
            assert mean(items, baseline, "validation_accuracy") == 0.5
            assert mean(items, baseline, "partial_accuracy") == 0
    items = draw(experiments=["application", "induction"], shots=0)
    assert all(item.judge(item.baselines["copy"]).answer for item in items)
    assert mean(items, "copy", "partial_accuracy") < 0.3


def test_studies_change_the_question_and_not_the_shots():
    three, nine = draw("symbolic_errors", limit=1, shots=5, errors=[3, 9])
    assert (three.setting, nine.setting) == ("5-shot", "5-shot, 9 errors")
    assert three.prompt.removesuffix(question(three)) == nine.prompt.removesuffix(question(nine))
    (large,) = draw("symbolic_units", limit=1, shots=5, polygons=90)
    assert (large.prompt.count("Polygon 30:"), large.prompt.count("Polygon 90:")) == (6, 1)
    bare, worked = draw("symbolic_cot", limit=1, shots=2)
    assert (bare.prompt.count(" has rank "), worked.prompt.count(" has rank ")) == (0, 40)
    assert question(bare) == question(worked)


def test_steps_do_not_confuse_the_parser():
    for item in draw(experiments="application", chain_of_thought=True):
        assert item.judge(item.oracle).scores["full_accuracy"] == 1


def test_shots_show_both_answers_and_never_the_question():
    for item in draw(experiments="rules_validation", shots=5):
        examples = item.prompt.removesuffix(question(item)).partition("Example 1")[2]
        assert {examples.count("Correct: yes"), examples.count("Correct: no")} == {2, 3}
        assert question(item).partition("Results:\n")[2] not in examples


def test_a_limit_gives_a_balanced_part_of_a_larger_run():
    only = {"tasks": "mapping", "experiments": "incorporation", "shots": 0}
    whole = draw(limit=None, **only)
    assert len({item.id for item in whole}) == 500
    assert {item.id.split("-")[0] for item in whole[:10]} == {"714", "123", "889", "912", "743"}
    assert [bool(item.details["needed"]) for item in whole] == [True, False] * 250
    part = draw(limit=7, n_items=10**9, **only)
    assert [item.prompt for item in part] == [item.prompt for item in whole[:7]]
    assert draw(limit=1, seed=1, **only)[0].prompt != whole[0].prompt


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tasks": "sorting"}, "suite.tasks=sorting.*'ordering'"),
        ({"shots": []}, "suite.shots.*at least one"),
        ({"n_items": 5}, "suite.n_items=5.*multiple of 2"),
        ({"polygons": 10}, "suite.polygons=10.*15"),
        ({"errors": 16}, "room for 15 errors, not 16; lower errors"),
        ({"errors": 27, "tasks": "mapping"}, "27 or more different.*suite.errors"),
        ({"chain_of_thought": True, "experiments": "induction"}, "application only"),
        ({"sentences": "missing.txt"}, "missing.txt.*suite.sentences"),
        ({"sentences": "reviews.csv"}, "one a line"),
    ],
)
def test_bad_options_name_the_cause_and_the_fix(changes, message):
    with pytest.raises(UserError, match=message):
        draw(**changes)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("line_end", ["\n", " \r\n\r\n", "\r"])
def test_sentences_are_read_as_people_save_them(tmp_path, capsys, encoding, line_end):
    path = tmp_path / "reviews.txt"
    path.write_bytes(line_end.join([*SENTENCES, "Short", "x" * 101, SENTENCES[0]]).encode(encoding))
    assert read_sentences(path) == SENTENCES
    assert "skipped 2 of 8" in capsys.readouterr().err


def test_a_users_sentences_are_used_or_refused(tmp_path):
    path = tmp_path / "reviews.txt"
    path.write_bytes(codecs.BOM_UTF8 + "\n".join(SENTENCES).encode())
    for item in draw(tasks="mapping", sentences=path):
        assert re.search("Original: (.*)", question(item))[1] in SENTENCES
        assert set(item.judge(item.oracle).scores.values()) == {1}
    with pytest.raises(UserError, match=r"needs 7 sentences.*has 6"):
        draw(sentences=path, shots=6)
    path.write_bytes("fine\ncafé".encode("cp1252"))
    with pytest.raises(UserError, match=r"line 2.*Save the sentences as UTF-8"):
        draw(sentences=path)


def test_the_papers_figures_for_mapping_stand_only_beside_its_cipher():
    settings = {each.settings for each in SUITE.paper.figures if each.task.startswith("mapping")}
    assert settings == {"0-shot, shift", "5-shot, shift"}
