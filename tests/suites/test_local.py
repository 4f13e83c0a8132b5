import shutil

import pytest
import torch

from reanalogy.llms.local import LocalLLM
from reanalogy.llms.protocol import Failure
from reanalogy.models.backbones import build_backbone
from reanalogy.models.export import export

PROMPTS = ["a", "a longer prompt", "é"]


@pytest.fixture
def folder(tmp_path):
    torch.manual_seed(0)
    export(build_backbone("gpt2", 2, 32, 2, 64, 0.0), tmp_path / "model")
    template = "<|begin|>user: {{ messages[0].content }}{{ ' you:' if add_generation_prompt }}"
    (tmp_path / "model/chat_template.jinja").write_text(template)
    return tmp_path / "model"


def replies(folder, prompts, **changes):
    settings = {"temperature": 0, "max_tokens": 6, "batch_size": 8, "seed": 0} | changes
    delivered = {}
    LocalLLM(str(folder), **settings).complete(prompts, delivered.__setitem__)
    return delivered


def test_prompts_get_the_chat_template_and_batches_change_no_reply(folder):
    together = replies(folder, PROMPTS)
    assert together == replies(folder, PROMPTS, batch_size=1)
    assert together["a"].prompt_tokens == 1 + len("user: a you:")
    assert (together["a"].truncated, together["a"].reply_tokens) == (True, 6)


def test_sampling_follows_the_seed(folder):
    first, again, other = (replies(folder, PROMPTS, temperature=1.0, seed=s) for s in (0, 0, 1))
    assert first == again != other


def test_a_prompt_beyond_the_context_fails_alone(folder):
    delivered = replies(folder, ["a", "a" * 2000])
    assert [isinstance(delivered[prompt], Failure) for prompt in ("a", "a" * 2000)] == [False, True]


def test_new_weights_in_the_same_folder_are_asked_afresh(bench, folder, capsys):
    settings = ("llm=local", f"llm.model={folder}", "llm.max_tokens=3", "limit=2")
    for expected in ("Calls: 4,", "Calls: 0,"):
        bench.run(*settings)
        assert expected in capsys.readouterr().err
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes())
    bench.run(*settings)
    assert "Calls: 4," in capsys.readouterr().err


def test_a_folder_without_a_model_is_refused(bench, tmp_path, refused):
    assert "Set llm.model" in refused(bench.run, "llm=local", f"llm.model={tmp_path}")


def test_a_hub_model_is_known_by_its_commit(folder, tmp_path, monkeypatch):
    repository, commit = tmp_path / "hub/models--team--tiny", "a" * 40
    shutil.copytree(folder, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    llm = LocalLLM("team/tiny", temperature=0, max_tokens=6, batch_size=8, seed=0)
    assert llm.identity["version"] == commit
