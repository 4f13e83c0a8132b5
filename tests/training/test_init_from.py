import json
import shutil

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, LlamaForCausalLM

from reanalogy.cli.main import main
from reanalogy.corpus import Corpus
from reanalogy.data.vocabulary import END
from reanalogy.models.backbones import read_backbone
from reanalogy.models.checkpoint import Checkpoint
from reanalogy.models.pretrained import _byte_tokens
from reanalogy.models.shipped import FOLDER

STILL = ("optimizer.lr=1e-12", "trainer.max_steps=1")


def test_from_the_shipped_model(lab, tmp_path, refused):
    saved = lab.checkpoint(lab.train(tmp_path, "init_from=shipped", *STILL))
    torch.testing.assert_close(saved["state_dict"], read_backbone(FOLDER).state_dict())
    assert (saved["config"]["backbone"]["layers"], saved["global_step"]) == (6, 1)
    assert Checkpoint.read(tmp_path / "checkpoints/last.ckpt").kind == "regpt_reward"
    assert "init_from was shipped" in refused(lab.train, tmp_path, STILL[0])


def test_evaluation_leaves_out_what_any_stage_trained_on(lab, tmp_path):
    rules = {name: tuple(rf"{name}{n}-\d+" for n in range(3)) for name in ("a", "b", "c", "new")}
    source = None
    for name in "abc":
        Corpus(name, "python", rules[name], (), ()).save(tmp_path / "rules.json")
        stage = (f"data.path={tmp_path}/rules.json", f"init_from={source or 'null'}", *STILL)
        run = lab.train(tmp_path / name, *stage)
        if source:
            torch.testing.assert_close(*(lab.checkpoint(r)["state_dict"] for r in (run, source)))
            shutil.rmtree(source)
        source = run
    lab.train(run, *stage[:3], "trainer.max_steps=2")  # a resume needs no source
    variant = f"^{rules['a'][0]}$"
    Corpus("all", "python", (), (), (*sum(rules.values(), ()), variant)).save(tmp_path / "all.json")
    everything = ("data=file", f"data.path={tmp_path}/all.json", "top_k=2", "n_facts=2")
    out = lab.evaluate(tmp_path / "out", f"checkpoint={run}", *everything)
    assert {sample["rule"] for sample in lab.lines(out / "samples.jsonl")} == set(rules["new"])


def test_from_an_export_with_its_architecture(lab, tmp_path):
    first = lab.train(tmp_path / "first", "backbone=gpt2_tiny", "trainer.max_steps=2")
    main(["export", str(first), "-o", str(tmp_path / "export")])
    second = lab.train(tmp_path / "second", f"init_from={tmp_path}/export", *STILL)
    torch.testing.assert_close(*(lab.checkpoint(run)["state_dict"] for run in (first, second)))
    assert json.loads((second / "run.json").read_text())["config"]["backbone"]["dropout"] == 0.1


@pytest.mark.hub
def test_from_distilgpt2(lab, tmp_path):
    name = "distilbert/distilgpt2"
    saved = lab.checkpoint(lab.train(tmp_path, f"init_from={name}", *STILL))["state_dict"]
    theirs = AutoModelForCausalLM.from_pretrained(name).state_dict()
    (letter,) = AutoTokenizer.from_pretrained(name).encode("x")
    table, layer = "transformer.wte.weight", "transformer.h.5.mlp.c_fc.weight"
    torch.testing.assert_close(saved[table][ord("x")], theirs[table][letter])
    torch.testing.assert_close(saved[layer], theirs[layer])
    lab.evaluate(tmp_path / "out", f"checkpoint={tmp_path}", "n_rules=1", "top_k=2", "n_facts=2")


def test_from_a_folder_with_a_larger_vocabulary_and_an_untied_head(lab, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(FOLDER)
    tokenizer.add_tokens(["word", "another"])
    tokenizer.save_pretrained(tmp_path / "model")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=258, num_attention_heads=1, **sizes))
    model.save_pretrained(tmp_path / "model")
    saved = lab.checkpoint(lab.train(tmp_path / "run", f"init_from={tmp_path}/model", *STILL))
    head = saved["state_dict"]["lm_head.weight"]
    torch.testing.assert_close(head[:128], model.lm_head.weight[:128])
    torch.testing.assert_close(head[END], model.lm_head.weight[ord("\n")])


def test_sentencepiece_keeps_the_tokens_that_it_was_trained_on():
    vocabulary = {f"<0x{byte:02X}>": byte for byte in range(256)} | {"A": 300, "▁": 301}
    rows = _byte_tokens("model", vocabulary, begin=302)
    assert [rows[byte] for byte in b"A B"] == [300, 301, ord("B")]
