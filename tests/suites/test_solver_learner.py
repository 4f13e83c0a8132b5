import re
from collections import Counter
from functools import partial
from pathlib import Path

import pytest
from suite_items import draw, with_follow_ups

from reanalogy.errors import UserError
from reanalogy.suites.solver_learner import OTHER_TASKS, TASKS
from reanalogy.suites.solver_learner.arithmetic import add
from reanalogy.suites.solver_learner.cipher import WORDS
from reanalogy.suites.solver_learner.replies import read_code
from reanalogy.suites.solver_learner.syntax import WORDS_BY_ROLE

SETTINGS = ["zero_shot", "with_mapping", "without_mapping", "solver_learner", "executor"]
ONE_OF_EACH = ["arithmetic_base9", "syntax_osv", "spatial_r90", "cipher_caesar"]

items = partial(draw, "solver_learner")


@pytest.fixture
def wu():
    folder = Path(__file__).parents[3] / "shared/data/counterfactual-evaluation/arithmetic"
    if not folder.is_dir():
        pytest.skip("Wu et al.'s data isn't beside this checkout")
    return folder


def test_the_oracle_answers_every_task():
    for item in items(settings=SETTINGS[:3], limit=3):
        assert item.judge(item.oracle).scores == {"accuracy": 1}


def test_any_one_word_or_sentence_determines_its_rule():
    ciphers = [task for task in (TASKS | OTHER_TASKS).values() if task.family == "cipher"]
    for task in ciphers:
        for coded in map(task.encode, WORDS):
            assert task.decode(coded) not in (coded, coded[::-1])
    words = [word for role in WORDS_BY_ROLE.values() for word in role]
    assert len(words) == len(set(words))


def test_another_seed_gives_other_items():
    assert items(seed=3, limit=1)[0].prompt != items(seed=4, limit=1)[0].prompt


@pytest.mark.parametrize(
    ("task", "question", "answer"),
    [
        ("arithmetic_base8", ("76", "76"), "174"),
        ("arithmetic_base11", ("A3", "18"), "110"),
        ("arithmetic_base16", ("EC", "DD"), "1C9"),
        ("syntax_osv", ("hats dana buys",), {"subject": "dana", "verb": "buys", "object": "hats"}),
        ("cipher_sorting", ("school",), "chloos"),
        ("cipher_caesar", ("mrxuqhb",), "journey"),
        ("cipher_morse", ("--.- ..- .. --..",), "quiz"),
    ],
)
def test_known_answers(task, question, answer):
    assert TASKS[task].answer(question) == answer


def test_rotations_turn_clockwise_and_the_random_mapping_is_no_symmetry():
    vectors = TASKS["spatial_default"].vectors
    room = {"objects": [{"name": "bed", "direction": "north"}]}
    assert TASKS["spatial_default"].answer((room,)) == [{"name": "bed", "x": 250, "y": 500}]
    for degrees in (90, 180, 270):
        vectors = {point: (y, -x) for point, (x, y) in vectors.items()}
        assert TASKS[f"spatial_r{degrees}"].vectors == vectors
    random = TASKS["spatial_random"].vectors
    assert set(random.values()) == set(vectors.values())
    assert random["north"] != tuple(-step for step in random["south"])


def test_only_deductive_settings_state_the_rule():
    for item in items(limit=1):
        stated = item.setting in ("zero_shot", "with_mapping, 8-shot")
        assert (TASKS[item.task].mapping in item.prompt) == stated
        assert item.prompt.count("Example: ") == (0 if item.setting == "zero_shot" else 8)


def test_the_shots_determine_the_rule_and_are_never_tested():
    for item in items(settings="solver_learner", shots=[1, 2, 16], repeats=5):
        shots, task = item.details["shots"], TASKS[item.task]
        assert item.setting == f"solver_learner, {len(shots)}-shot"
        assert not any(shot in item.details["tests"] for shot in shots)
        if task.family == "arithmetic":
            fits = [
                base
                for base in range(2, 37)
                if all(add(*shot["question"], base) == shot["answer"] for shot in shots)
            ]
            assert fits == [task.base]
        elif task.family == "spatial":
            shown = {thing["direction"] for s in shots for thing in s["question"][0]["objects"]}
            assert len(shown) == (3 if len(shots) == 1 else 4)
        else:
            (question,), answer = shots[0].values()
            rivals = [rival for rival in TASKS.values() if rival.family == task.family]
            if question[0] not in ".-":  # only Morse code reads dots and dashes, and only those
                rivals = [rival for rival in rivals if rival.name != "cipher_morse"]
            assert [rival for rival in rivals if rival.answer((question,)) == answer] == [task]


def test_each_solver_has_its_own_shots_and_cluster():
    solvers = items(tasks="syntax_osv", settings=["solver_learner", "executor"])
    assert len({item.prompt for item in solvers}) == len({item.cluster for item in solvers}) == 10
    for item in solvers:
        assert {new.cluster for new in item.follow_ups(item.oracle)} == {item.cluster}
        assert item.follow_ups("") == []


def test_identical_prompts_are_one_solver():
    solvers = items(tasks="syntax_osv", settings="solver_learner", shots=1, repeats=20)
    pairs = {(item.prompt, item.cluster) for item in solvers}
    assert len(pairs) == len(dict(pairs)) == len({cluster for _, cluster in pairs}) < len(solvers)


@pytest.mark.parametrize("limit", [3, 13])
def test_a_limit_gives_part_of_a_larger_run(limit):
    def keys(limit):
        asked = with_follow_ups(items(limit=limit, tasks=ONE_OF_EACH, settings=SETTINGS))
        return {(item.task, item.setting, item.id, item.prompt) for item in asked}

    few = keys(limit)
    assert few < keys(None)
    assert set(Counter(key[:2] for key in few).values()) == {limit, min(limit, 10)}


def test_the_paper_preset_tests_one_solver_on_984_sums():
    item = draw("solver_learner_paper", tasks="arithmetic_base8", settings="solver_learner")[0]
    assert len({tuple(test["question"]) for test in item.details["tests"]}) == 984


def test_a_room_counts_only_if_every_object_is_right():
    (item,) = items(tasks="spatial_r90", settings="zero_shot", limit=1)
    first, *rest = item.details["answer"]
    replies = [[*rest, first], [first | {"x": 1}, *rest], rest]
    assert [item.judge(str(reply)).scores["accuracy"] for reply in replies] == [1, 0, 0]


@pytest.mark.parametrize(
    ("task", "reply", "answer"),
    [
        ("arithmetic_base16", r"\boxed{12}, no: $\boxed{\text{1c9}_{16}}$.", "1C9"),
        ("arithmetic_base8", r"\boxed{76_8 + 76_8 = 174_8}", "174"),
        ("arithmetic_base8", "It is 174.", None),
        ("cipher_morse", "**START_DECODING**\nQ U I Z\n**END_DECODING**", "quiz"),
        ("cipher_caesar", 'Between "START_DECODING" and "END_DECODING".', None),
        (
            "syntax_osv",
            "- **Subject:** Dana\n- **Verb**: buys\n- 'object': 'hats'",
            {"subject": "dana", "verb": "buys", "object": "hats"},
        ),
        (
            "spatial_r90",
            "```json\n[{\n'name': 'Bed', 'y': '250.0', 'x': 3.1e-14}]```",
            [{"name": "bed", "x": 0, "y": 250}],
        ),
        ("arithmetic_base16", r"\boxed{\mathrm{1A}_{\text{16}}}", "1A"),
        ("arithmetic_base16", r"\boxed{(1A)_{16}}", "1A"),
        ("arithmetic_base16", r"\boxed{1A₁₆}", "1A"),
        ("arithmetic_base10", "44 + 33 = 77\n\nThe answer is: 77", "77"),
        ("arithmetic_base16", r"\boxed{0x1A \text{ (base 16)}}", "1A"),
        ("cipher_caesar", "<START_DECODING>\n```text\nword\n```\n</END_DECODING>", "word"),
    ],
)
def test_reading_answers(task, reply, answer):
    assert TASKS[task].read(reply) == answer


@pytest.mark.parametrize(
    "reply",
    [
        "Sure!\nSTART_CODE\n```python\nCODE\n```\nEND_CODE\nIt's between START_CODE and END_CODE.",
        "```python\n# START_CODE\nCODE\n# END_CODE\n```",
        "**START_CODE**\nCODE\n**END_CODE**",
        "```\ndef solver(): pass\n```\nBetter:\n```py\nCODE\n```\nUse:\n```\nprint(solver())\n```",
    ],
)
def test_reading_code(reply):
    code = "def solver():\n    return 1"
    assert read_code(re.sub(r"\bCODE", code, reply)) == code


@pytest.mark.parametrize(
    ("pattern", "order"),
    [
        ("OSV", "osv"),
        ("subject: 2, verb: 3, object: 1", "osv"),
        ("Object (O) + Verb (V) + Subject (S)", "ovs"),
        ("Unlike English's subject-verb-object (SVO), it is verb-subject-object.", "vso"),
        ("1. Verb\n2. Object\n3. Subject", "vos"),
        ("The order of subject, verb and object: verb first, then object, subject last.", "vos"),
        ("The verb comes last, and the object comes first.", "osv"),
        ("The subject follows the verb, and the object comes before the verb.", "ovs"),
        ("The object comes first, followed by the subject, and then the verb.", "osv"),
        ("subject-verb-object", "svo"),
        ("Either OSV or OVS.", None),
        ("The verb moves.", None),
    ],
)
def test_reading_a_word_order(pattern, order):
    solver = TASKS["syntax_osv"].read_solver(f"Not VOS. START_PATTERN {pattern} END_PATTERN")
    assert (solver and "".join(role[0] for role in solver.split("-"))) == order


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tasks": "base9"}, "suite.tasks.*no task base9.*arithmetic_base9"),
        ({"tasks": []}, "suite.tasks.*at least one"),
        ({"settings": "executor"}, "suite.settings.*list both"),
        ({"settings": "few_shot"}, "suite.settings.*with_mapping"),
        ({"shots": [8, 17]}, "suite.shots.*16"),
        ({"repeats": 0}, "suite.repeats.*1"),
    ],
)
def test_bad_options_name_the_cause_and_the_fix(changes, message):
    with pytest.raises(UserError, match=message):
        items(**changes)


@pytest.mark.parametrize(
    ("name", "by_wu", "by_last_box"),
    [("gpt4_base8", 823, 823), ("gpt4_base10", 1000, 1000), ("gpt3.5_base16", 177, 164)],
)
def test_real_replies_score_as_with_wu_et_als_scorer(wu, name, by_wu, by_last_box):
    task = TASKS[f"arithmetic_{name.partition('_')[2]}"]
    ours = literal = 0
    for line in (
        (wu / f"model_interactions/0shot/without_0cot/{name}.tsv").read_bytes().splitlines()
    ):
        prompt, reply = (field.decode("unicode_escape") for field in line.split(b"\t")[:2])
        truth = task.answer(re.search(r"is (\w+)\+(\w+)\?", prompt).groups())
        ours += task.read(reply) == truth
        literal += re.findall(r"\\boxed\{([^}]*)\}", reply)[-1:] == [truth]
    assert (ours, literal) == (by_wu, by_last_box)
