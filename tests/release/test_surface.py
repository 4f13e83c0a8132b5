"""Everything in surface.toml is still there, and can be used as before. Additions are free."""

import csv
import inspect
import json
import runpy
import shutil
import sys
import tomllib
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest
import torch
import yaml
from lightning.pytorch import Trainer
from torch.utils.data import DataLoader

from reanalogy import Rule, rules
from reanalogy.cli.main import main
from reanalogy.data import FactStream, vocabulary
from reanalogy.models.backbones import build_backbone
from reanalogy.models.module import LanguageModel
from reanalogy.models.optimizers import Recipe
from reanalogy.scoring import Grid, make_episodes, sweep
from reanalogy.scoring.protocol import Reply

HERE = Path(__file__).parent
SURFACE = tomllib.loads((HERE / "surface.toml").read_text(encoding="utf-8"))

NAMES = [(module, entry) for module, entries in SURFACE["names"].items() for entry in entries]
PRESETS = [
    (command, f"{group}={choice}", keys)
    for command, presets in SURFACE["presets"].items()
    for preset, keys in presets.items()
    for group, choices in [preset.split("=")]
    for choice in choices.split(",")
]
RUNS = {
    "train": """train backbone.layers=2 backbone.width=8 backbone.heads=1 data.batch_tokens=1024
        trainer.max_steps=2 trainer.val_check_interval=2 trainer.val_rules=1
        trainer.log_every_n_steps=1""",
    "sweep": "evaluate checkpoint=lfm2 n_rules=2 top_k=2 n_facts=2",
    "suite": "evaluate suite=reanalogy llm=oracle limit=2 n_facts=2",
}


def lacking(words, found):
    return [word for word in words.split() if word not in found]


def dotted(value, prefix=""):
    """Every key, with nested ones written as `outer.inner`."""
    if isinstance(value, list):
        for item in value:
            yield from dotted(item, prefix)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield prefix + key
            yield from dotted(inner, f"{prefix}{key}.")


def keys_in(path):
    if path.suffix == ".ckpt":
        return torch.load(path, weights_only=True).keys()
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".csv":
        return next(csv.reader(text.splitlines()))
    records = text.strip().split("\n") if path.suffix == ".jsonl" else [text]
    return {key for record in records for key in dotted(json.loads(record))}


def assert_takes_the_same_calls(now, then):
    for place, old in enumerate(then.parameters.values()):
        new = now.parameters[old.name]
        if old.kind is old.KEYWORD_ONLY:
            assert new.kind in (old.KEYWORD_ONLY, old.POSITIONAL_OR_KEYWORD), old
        else:
            assert (list(now.parameters).index(new.name), new.kind) == (place, old.kind), old
        if old.default is ...:
            assert new.default is not new.empty, old
        elif old.default is not old.empty:
            assert new.default == old.default, old
    for new in now.parameters.values():
        optional = new.default is not new.empty or new.kind in (new.VAR_POSITIONAL, new.VAR_KEYWORD)
        assert optional or new.name in then.parameters, new


@pytest.mark.parametrize(("module", "entry"), NAMES)
def test_names(module, entry):
    head, _, attributes = entry.partition(":")
    name, is_callable, parameters = head.removesuffix(")").partition("(")
    found = attrgetter(name)(import_module(module))
    assert not lacking(attributes, [*dir(found), *getattr(found, "__annotations__", ())])
    if is_callable:
        then = inspect.signature(eval(f"lambda {parameters}: None"))
        assert_takes_the_same_calls(inspect.signature(found), then)


@pytest.mark.parametrize("constant", SURFACE["constants"])
def test_constants(constant):
    module, name = constant.split(":")
    found = attrgetter(name)(import_module(module))
    assert not lacking(SURFACE["constants"][constant], found)


def test_documented_values():
    rule = Rule("a&b", "brics")
    assert (rule.pattern, rule.dialect) == ("a&b", "brics")
    markers = [vocabulary.PAD, vocabulary.BEGIN, vocabulary.END, vocabulary.RULE]
    assert markers == [252, 253, 254, 255]
    for error in ("InvalidRule", "NoMatch", "OnlyLongerMatches", "GaveUp", "MatchTimeout"):
        assert issubclass(getattr(rules, error), rules.RuleError)
    assert issubclass(rules.RuleError, ValueError)


@pytest.mark.parametrize(("command", "preset", "keys"), PRESETS, ids=lambda text: text[:30])
def test_presets_and_their_keys(command, preset, keys, capsys):
    main([command, preset, "--cfg", "job"])
    found = set(dotted(yaml.safe_load(capsys.readouterr().out)))
    assert not lacking(f"{SURFACE['keys'][command]} {keys}", found)


@pytest.mark.parametrize("command", SURFACE["commands"])
@pytest.mark.usefixtures("stored")
def test_commands_and_flags(command, capsys):
    Path("source.py").write_text("import re\nre.compile('x[0-9]+')")
    Path("rules.txt").write_text("x[0-9]+\n[a-z]+")
    Path("examples.txt").write_text("345")
    Path("sets.jsonl").write_text('{"facts": ["12", "345"], "not": ["x"]}')
    shutil.copytree(HERE.parent / "training/run_v1", "run")
    main(command.split())
    Path("printed.json").write_text(capsys.readouterr().out, encoding="utf-8")
    expected = SURFACE["commands"][command]
    output = Path(expected.get("file", "printed.json"))
    assert output.read_bytes()
    if "keys" in expected:
        assert not lacking(expected["keys"], keys_in(output))


@pytest.mark.parametrize(
    ("launch", "flag", "expected"),
    [
        ("train.py", "--help", "max_steps"),
        ("evaluate.py", "--help", "n_rules"),
        ("reanalogy", "--help", "infer"),
        ("reanalogy", "--version", "."),
    ],
)
def test_launchers(launch, flag, expected, monkeypatch, capsys):
    monkeypatch.chdir(HERE.parents[1])
    monkeypatch.setattr(sys, "argv", [launch, flag])
    run = runpy.run_path if launch.endswith(".py") else runpy.run_module
    with pytest.raises(SystemExit) as stop:
        run(launch, run_name="__main__")
    assert not stop.value.code
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.usefixtures("stored")
def test_written_files(run):
    shared = "data=file data.path=corpus.json trainer.accelerator=cpu logger=none run_dir=out"
    main([*RUNS[run].split(), *shared.split()])
    for name, keys in SURFACE["files"][run].items():
        assert not lacking(keys, keys_in(Path("out", name))), name
    assert run == "train" or Path("out/report.html").exists()


def test_a_users_own_learner():
    class Parrot:
        name, dialect = "parrot", "python"

        def answer(self, prompts):
            return [[Reply(p.facts[0], ".+") for _ in p.requests] for p in prompts]

        def induce(self, shown, seeds):
            return [Reply(facts[0], ".+") for facts in shown]

        def bits(self, shown, facts):
            return [8.0 * (len(fact) + 1) for fact in facts]

    episodes = make_episodes([r"\d{5}"], "python", n_rules=None, seed=0)
    grid = Grid(("direct", "iil_model", "iil_verified"), (2,), (3,))
    samples = sweep(Parrot(), episodes, grid, batch_size=1)
    assert [(s.verdict, s.scores["bits_per_byte"]) for s in samples] == [("repeated", 8)] * 3


@pytest.mark.filterwarnings("ignore")  # Lightning's advice on loaders
def test_a_users_own_trainer(patterns):
    backbone = build_backbone("gpt2", 1, 8, 1, 8, 0.0)
    before = backbone.get_input_embeddings().weight.clone()
    model = LanguageModel(backbone, Recipe("muon", 0.01, 0, 0, 0), seed=0, max_steps=2, clip=1.0)
    trainer = Trainer(accelerator="cpu", max_steps=2, barebones=True)
    trainer.fit(model, DataLoader(FactStream(patterns, batch_tokens=1024), batch_size=None))
    assert model.global_step == 2
    assert not torch.equal(model.backbone.get_input_embeddings().weight, before)
