"""W&B, always offline or mocked."""

import json
from pathlib import Path
from unittest.mock import MagicMock

import pytest
import torch
import wandb

from reanalogy.cli.main import main
from reanalogy.models import module
from reanalogy.runs.jobs import Job
from reanalogy.runs.tracking import Tracker
from reanalogy.scoring import METRICS, Results
from reanalogy.settings import flattened
from reanalogy.training.sweeps import wandb_name

SMALL = ("n_rules=1", "top_k=2", "n_facts=2")


@pytest.fixture
def init(monkeypatch):
    """A stand-in for `wandb.init`, for a user who is logged in."""
    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.setattr(wandb, "login", lambda **_: True)
    monkeypatch.setattr(wandb, "init", MagicMock())
    wandb.init.return_value.dir = "wandb/run/files"
    return wandb.init


def logged(init):
    return {name for call in init.return_value.log.call_args_list for name in call.args[0]}


def test_without_a_login_it_goes_offline_and_a_resume_keeps_its_id(
    lab, tmp_path, monkeypatch, capsys
):
    monkeypatch.delenv("WANDB_MODE")
    for steps in (1, 2):
        lab.train(
            tmp_path,
            "logger=wandb",
            f"trainer.max_steps={steps}",
            "trainer.val_rules=1",
            "logger.log_model=true",
            "logger.log_samples=true",
        )
    said = capsys.readouterr().err
    assert (said.count("No W&B login, so it is offline"), "W&B failed" in said) == (2, False)
    run_id = json.loads((tmp_path / "run.json").read_text())["id"]
    assert {path.name for path in tmp_path.glob("wandb/offline-*/*.wandb")} == {
        f"run-{run_id}.wandb"
    }
    assert list(tmp_path.glob("wandb/offline-*/files/media/table/val/*"))


def stored_run(lab, folder):
    """The summary and the config in an offline run's own file."""
    found = {"summary": {}, "config": {}}
    for record in lab.wandb_records(next(folder.glob("wandb/offline-*/*.wandb"))):
        for part, items in (("summary", record.summary), ("config", record.run.config)):
            found[part] |= {item.key: json.loads(item.value_json) for item in items.update}
    return found["summary"], found["config"]


def test_an_offline_run_holds_each_cell_as_a_scalar_and_the_types_of_training(lab, tmp_path):
    run, out = lab.train(tmp_path / "run", "logger=wandb", "trainer.max_steps=1"), tmp_path / "out"
    main(["evaluate", f"checkpoint={run}", f"run_dir={out}", "n_rules=5", "top_k=2", "n_facts=3"])
    summary, config = stored_run(lab, out)
    for row in Results.load(out).rows:
        cell = f"{row['method']}{'/top_k_2' if row['top_k'] else ''}/facts_3"
        for metric in (metric for metric in METRICS if row[metric] is not None):
            assert summary[f"{cell}/{metric}"] == row[metric]
    assert summary["copy/facts_3/fact_score"] == 1
    ours, trainings = (dict(flattened(each)) for each in (config, stored_run(lab, run)[1]))
    shared = [key for key in ours if None not in (ours[key], trainings.get(key))]
    assert {"seed", "parameters", "corpus_fingerprint"} < set(shared)
    assert [type(ours[key]) for key in shared] == [type(trainings[key]) for key in shared]


def test_an_evaluation_is_linked_to_its_training_run(lab, tmp_path, init):
    lab.train(tmp_path / "run", "logger=wandb", "logger.log_samples=true", "trainer.val_rules=1")
    training = init.call_args.kwargs
    assert (training["mode"], training["config"]["model"]["name"]) == ("online", "regpt")
    assert {"train/loss", "speed/data_wait", "val/iil/fact_score", "val/samples"} <= logged(init)
    init.return_value.finish.assert_called_once_with(exit_code=0)
    main(["evaluate", f"checkpoint={tmp_path}/run", f"run_dir={tmp_path}/out", "n_rules=1"])
    evaluation = init.call_args.kwargs
    assert evaluation["group"] == training["group"] == training["id"] != evaluation["id"]
    assert evaluation["config"]["training_runs"] == [training["id"]]
    assert "results" in logged(init)


def test_an_offline_run_may_be_resumed_when_it_is_synced(lab, tmp_path, init):
    lab.train(tmp_path, "logger=wandb", "logger.mode=offline", "trainer.max_steps=1")
    assert init.call_args.kwargs.items() >= {"mode": "offline", "resume": "allow"}.items()


def test_a_crash_is_marked_as_one(lab, tmp_path, init, monkeypatch):
    monkeypatch.setattr(module, "summed_loss", lambda *_: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError):
        lab.train(tmp_path, "logger=wandb")
    init.return_value.finish.assert_called_once_with(exit_code=1)


def test_an_unreachable_server_does_not_cost_the_run(lab, tmp_path, init):
    init.side_effect = [wandb.errors.CommError("timed out"), init.return_value]
    assert len(lab.curve(lab.train(tmp_path, "logger=wandb"))) == 6
    assert init.call_args.kwargs["mode"] == "offline"


@pytest.mark.parametrize("broken", ["init", "log", "finish"])
def test_no_failure_of_wandb_costs_the_run(lab, tmp_path, init, broken):
    (init if broken == "init" else getattr(init.return_value, broken)).side_effect = BrokenPipeError
    assert len(lab.curve(lab.train(tmp_path, "logger=wandb"))) == 6


def test_an_upload_has_no_time_limit_and_a_finish_that_runs_out_says_so(
    lab, tmp_path, init, capsys
):
    run = init.return_value
    run.offline, run.finish.side_effect = False, TimeoutError
    lab.train(tmp_path, "logger=wandb", "logger.log_model=true", "trainer.max_steps=1")
    assert init.call_args.kwargs["settings"].finish_timeout_raises
    run.log_artifact.return_value.wait.assert_called_once_with()
    assert "`wandb sync wandb/run` uploads the rest" in capsys.readouterr().err


def test_text_in_tables_stays_text():
    run = MagicMock()
    Tracker(run).log_table("t", [{"fact": "=1+1", "facts": ("\x1b[2J", "@x"), "score": -1}])
    assert run.log.call_args.args[0]["t"].data == [["'=1+1", "\\x1b[2J\n'@x", -1]]


def test_a_group_is_passed_on_and_checkpoints_become_artifacts(lab, tmp_path, init):
    chosen = ("logger=wandb", "logger.group=study", "logger.log_model=true", "trainer.val_rules=1")
    lab.train(tmp_path / "run", *chosen, "trainer.max_steps=1")
    assert init.call_args.kwargs["config"].keys() > {"parameters", "version", "commit"}
    uploads = [call.args for call in init.return_value.log_artifact.call_args_list]
    assert [(path.stem, aliases) for path, _, _, aliases in uploads] == [
        ("last", ["last"]),
        ("best", ["best"]),
    ]
    main(["evaluate", f"checkpoint={tmp_path}/run", f"run_dir={tmp_path}/out", *SMALL])
    assert [call.kwargs["group"] for call in init.call_args_list] == ["study"] * 2


def test_a_run_is_named_by_its_overrides():
    def name(*overrides):
        return wandb_name(Job({}, Path(), None, [], overrides, []), "regpt")

    assert name("seed=1", "run_dir=runs/a", "logger.group=a", "+x.y='z'") == "regpt seed=1 x.y=z"
    assert name("seed=1", "model=regpt_plain") == "regpt_plain seed=1"


@pytest.mark.usefixtures("no_figures", "short_samples")
def test_each_checkpoint_has_a_run_with_its_config_and_the_same_keys(lab, tmp_path, init):
    def evaluated(*given):
        """Each run's arguments, and its summary."""
        init.reset_mock()
        main(["evaluate", *given, "n_rules=1", "top_k=[2,6]", "n_facts=[2,3]"])
        summaries = (call.args[0] for call in init.return_value.summary.update.call_args_list)
        return list(zip((call.kwargs for call in init.call_args_list), summaries, strict=True))

    runs = lab.train(tmp_path, "-m", "optimizer.lr=0.1,0.2", "trainer.max_steps=1", "logger=wandb")
    assert init.call_args.kwargs["name"].startswith("regpt optimizer.lr=0.2 ")
    ((lone, alone),) = evaluated(f"checkpoint={runs}/1", f"run_dir={runs}/a")
    *each, (_, both) = evaluated(f"checkpoint={runs}", f"run_dir={runs}/b", "split=[train,test]")
    assert [(run["name"], run["config"]["optimizer"]["lr"]) for run, _ in each] == [
        ("regpt lr=0.1 on file", 0.1),
        ("regpt lr=0.2 on file", 0.2),
    ]
    assert lone["config"]["optimizer"] == each[1][0]["config"]["optimizer"]
    for key in (f"iil/top_k_2/facts_3/{metric}" for metric in ("fact_score", "bits_per_byte")):
        assert each[1][1][key] == pytest.approx(alone[key]) == both[f"regpt_lr_0_2/{key}"]
        assert f"train/{key}" in each[1][1]
    assert {"fact_score_by_top_k", "rule_score_by_n_facts"} <= logged(init)
