import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import yaml

from reanalogy.errors import UserError
from reanalogy.suites.solver_learner import SUITE, sandbox
from reanalogy.suites.solver_learner.arithmetic import add
from reanalogy.suites.solver_learner.options import OTHER_TASKS, TASKS
from reanalogy.suites.solver_learner.replies import read_code

ROOT = Path(__file__).parents[2]
SETTINGS = ["zero_shot", "with_mapping", "without_mapping", "solver_learner", "executor"]
ONE_OF_EACH = ["arithmetic_base9", "syntax_osv", "spatial_r90", "cipher_caesar"]


def preset(name):
    values = yaml.safe_load((ROOT / f"conf/suite/{name}.yaml").read_text())
    return {key: value for key, value in values.items() if key not in ("name", "defaults")}


DEFAULTS = preset("solver_learner")


def items(seed=0, limit=None, **changes):
    return list(SUITE.items(SUITE.options.parse(DEFAULTS | changes, "suite."), seed, limit))


def with_follow_ups(asked):
    return asked + [
        new for item in asked if item.follow_ups for new in item.follow_ups(item.oracle)
    ]


def proposal(task, **changes):
    return items(tasks=task, settings=["solver_learner", "executor"], **changes)[0]


@pytest.fixture(scope="module")
def bubblewrap():
    try:
        sandbox.check()
    except UserError as error:
        pytest.skip(str(error))


@pytest.fixture
def wu():
    folder = ROOT.parent / "shared/data/counterfactual-evaluation/arithmetic"
    if not folder.is_dir():
        pytest.skip("Wu et al.'s data isn't beside this checkout")
    return folder


@pytest.mark.parametrize("task", TASKS)
def test_the_oracle_earns_full_marks(bubblewrap, task):
    asked = with_follow_ups(items(tasks=task, settings=SETTINGS, repeats=2))
    assert Counter(item.setting for item in asked) == {
        "zero_shot": 84,
        "with_mapping, 8-shot": 84,
        "without_mapping, 8-shot": 84,
        "solver_learner, 8-shot": 2,
        "executor, 8-shot": 84,
    }
    assert len({(item.setting, item.id) for item in asked}) == len(asked)
    for item in asked:
        verdict = item.judge(item.oracle)
        assert set(verdict.scores.values()) == {1}
        assert set(verdict.scores) <= set(SUITE.meanings)
        assert json.loads(json.dumps(item.details)) == item.details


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
def test_answers_worked_out_by_hand(task, question, answer):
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
                rivals = [rival for rival in rivals if rival.variant != "morse"]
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


@pytest.mark.parametrize(
    ("task", "question", "answer"),
    [
        ("arithmetic_base2", ("101", "11"), "1000"),
        ("arithmetic_base7", ("66", "1"), "100"),
        ("arithmetic_base36", ("ZZ", "11"), "110"),
        ("cipher_caesar13", ("jbeq",), "word"),
    ],
)
def test_any_base_and_any_shift(bubblewrap, task, question, answer):
    assert OTHER_TASKS[task].answer(question) == answer
    for item in items(tasks=task, n_sums=1000, limit=2, repeats=1):
        assert item.task == task and set(item.judge(item.oracle).scores.values()) == {1}


@pytest.mark.parametrize("limit", [3, 13])
def test_a_limit_gives_part_of_a_larger_run(limit):
    def keys(limit):
        asked = with_follow_ups(items(limit=limit, tasks=ONE_OF_EACH, settings=SETTINGS))
        return {(item.task, item.setting, item.id, item.prompt) for item in asked}

    few = keys(limit)
    assert few < keys(None)
    assert set(Counter(key[:2] for key in few).values()) == {limit, min(limit, 10)}


def test_a_seed_gives_the_same_items_in_another_process():
    code = f"""if True:
        import json
        from reanalogy.suites.solver_learner import SUITE
        print(json.dumps([i.prompt for i in SUITE.items(SUITE.options.parse({DEFAULTS}), 3, 2)]))"""
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    theirs = json.loads(subprocess.check_output([sys.executable, "-c", code], env=environment))
    assert theirs == [item.prompt for item in items(seed=3, limit=2)]
    assert theirs != [item.prompt for item in items(seed=4, limit=2)]


def test_the_paper_preset_tests_one_solver_on_984_sums():
    item = proposal("arithmetic_base8", **preset("solver_learner_paper"))
    assert len({tuple(test["question"]) for test in item.details["tests"]}) == 984


@pytest.mark.parametrize("task", [*ONE_OF_EACH, "arithmetic_base10", "spatial_default"])
def test_the_conventional_rule_scores_only_where_it_is_the_rule(bubblewrap, task):
    for item in items(tasks=task, limit=1):
        conventional = item.judge(item.baselines["conventional"])
        assert conventional.answer is not None
        assert conventional.scores["accuracy"] == (task not in ONE_OF_EACH)


def test_repeating_the_last_shot_decodes_nothing(bubblewrap):
    for item in items(tasks="cipher_morse", settings=SETTINGS[1:], limit=1):
        verdict = item.judge(item.baselines["last_shot"])
        assert verdict.answer is not None
        assert verdict.scores["accuracy"] == 0


def test_a_solver_that_gives_up_after_21_of_84_tests(bubblewrap):
    code = """
calls = []
def solver(message):
    calls.append(message)
    return "".join(sorted(message)) if len(calls) <= 21 else None"""
    assert proposal("cipher_sorting").judge(code).scores == {"accuracy": 0.25, "solved": 0}


def test_a_room_counts_only_if_every_object_is_right():
    (item,) = items(tasks="spatial_r90", settings="zero_shot", limit=1)
    first, *rest = item.details["answer"]
    replies = [[*rest, first], [first | {"x": 1}, *rest], rest]
    assert [item.judge(str(reply)).scores["accuracy"] for reply in replies] == [1, 0, 0]


def test_faithfully_executing_a_wrong_solver_agrees_but_is_wrong(bubblewrap):
    item = proposal("arithmetic_base9").follow_ups("def solver(n1, n2): return '7'")[0]
    assert "return '7'" in item.prompt
    assert item.judge(r"\boxed{7}").scores == {"accuracy": 0, "agreement": 1}
    assert item.judge(item.oracle).scores == {"accuracy": 1, "agreement": 0}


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


@pytest.mark.parametrize("task", ONE_OF_EACH)
def test_judges_take_any_text(bubblewrap, task):
    floods = ["\\boxed{", "{", "START_CODE ", "```\n", "subject ", " ", "9"]
    replies = ["", "I'd *love* to help!", "def solver(\0\ud800", *(f * 20_000 for f in floods)]
    for item in with_follow_ups(items(tasks=task, settings=SETTINGS[2:], limit=1)):
        assert [item.judge(reply).scores["accuracy"] for reply in replies] == [0] * len(replies)
        assert item.judge("").answer is None
        assert item.judge("Let me think. " * 10_000 + item.oracle).scores["accuracy"] == 1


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


def test_a_hexadecimal_solver_scores_the_papers_figure_on_base_11(bubblewrap, wu):
    sums = [tuple(line.split("+")) for line in (wu / "data/0shot/base11.txt").read_text().split()]
    task = TASKS["arithmetic_base11"]
    answers, _ = task.run(task.conventional().solver, sums, 5)
    right = sum(answer == task.answer(pair) for answer, pair in zip(answers, sums, strict=True))
    assert right / len(sums) == 0.095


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
