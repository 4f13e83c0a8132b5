import os
import re
import shutil
import weakref

import pytest
import torch

from reanalogy.errors import UserError
from reanalogy.llms import local
from reanalogy.llms.local import LocalLLM
from reanalogy.llms.protocol import Completion, Failure
from reanalogy.models.backbones import build_backbone
from reanalogy.models.export import export
from reanalogy.suites.asking import Asker, Budget
from reanalogy.suites.suite import Item

PROMPTS = ["a", "a longer prompt", "é"]


@pytest.fixture
def folder(tmp_path):
    torch.manual_seed(0)
    export(build_backbone("gpt2", 2, 32, 2, 64, 0.0), tmp_path / "model")
    template = "<|begin|>user: {{ messages[0].content }}{{ ' you:' if add_generation_prompt }}"
    (tmp_path / "model/chat_template.jinja").write_text(template)
    return tmp_path / "model"


def model(folder, **changes):
    settings = {"temperature": 0, "max_tokens": 6, "batch_size": 8, "seed": 0} | changes
    return LocalLLM(str(folder), **settings)


def replies(folder, prompts, **changes):
    delivered = {}
    model(folder, **changes).complete(prompts, delivered.__setitem__, lambda: False)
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


def calls_made(folder):
    """Launch with a cache beside the model's folder."""
    asker = Asker(model(folder), folder.with_name("replies"))
    asker.identify()
    asker.replies([Item("task", "setting", prompt, prompt, None, "") for prompt in PROMPTS])
    return asker.usage["calls"]


@pytest.mark.parametrize("keeps_time", [False, True])
def test_new_weights_in_the_same_folder_are_asked_afresh(folder, keeps_time):
    assert [calls_made(folder), calls_made(folder)] == [3, 0]
    weights = folder / "model.safetensors"
    before = weights.stat()
    weights.write_bytes(weights.read_bytes()[:-4] + b"\0\0\x80\x3f")
    if keeps_time:
        os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert calls_made(folder) == 3


def test_a_folders_replies_from_the_release_are_used(folder):
    calls_made(folder)
    (cache,) = folder.with_name("replies").iterdir()
    cache.write_text(re.sub(r', "fingerprint": "\w+"', "", cache.read_text()))
    assert calls_made(folder) == 0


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


def test_models_are_loaded_one_at_a_time_and_freed(bench, folder, monkeypatch):
    other = shutil.copytree(folder, folder.with_name("other"))
    load, loaded, alive = local.AutoModelForCausalLM.from_pretrained, [], []

    def watched(*arguments, **options):
        alive.append(sum(each() is not None for each in loaded))
        weights = load(*arguments, **options)
        loaded.append(weakref.ref(weights))
        return weights

    monkeypatch.setattr(local.AutoModelForCausalLM, "from_pretrained", watched)
    bench.run("llm=local", f"llm.model=[{folder},{other}]", "llm.max_tokens=3", "limit=1")
    assert alive == [0, 0]
    assert [bench.samples(str(each))[0]["tokens"]["reply"] for each in (folder, other)] == [3, 3]


def test_a_mistake_in_the_last_model_shows_before_the_first_runs(bench, folder, refused):
    settings = ("llm=local", f"llm.model=[{folder},{bench.root}]", "llm.max_tokens=3")
    assert "Set llm.model" in refused(bench.run, *settings)
    assert not (bench.root / "cache/replies").exists()


def test_the_system_prompt_and_the_thinking_switch_reach_the_template(folder):
    (folder / "chat_template.jinja").write_text(
        "{% for m in messages %}{{ m.role }}:{{ m.content }} {% endfor %}"
        "{{ '<think></think>' if enable_thinking is false else '<think>' }}"
    )
    cases = [
        ({}, "user:a <think>", 6),
        ({"thinking": False}, "user:a <think></think>", 0),
        ({"thinking": True, "system_prompt": "Be brief."}, "system:Be brief. user:a <think>", 6),
    ]
    for changes, text, reasoning in cases:
        reply = replies(folder, ["a"], **changes)["a"]
        assert (reply.prompt_tokens, reply.reasoning_tokens) == (len(text), reasoning)
    changes = [{}, {"thinking": False}, {"thinking": True}, {"system_prompt": "Be brief."}]
    assert len({str(model(folder, **each).identity) for each in changes}) == 4


def test_a_template_without_a_switch_or_a_system_role_is_refused(folder):
    with pytest.raises(UserError, match="no switch"):
        model(folder, thinking=False)
    for template in ("{{ messages[-1].content }}", "{{ raise_exception('No system role') }}"):
        (folder / "chat_template.jinja").write_text(template)
        with pytest.raises(UserError, match="no system role"):
            model(folder, system_prompt="Be brief.")


def test_a_suites_limit_shrinks_to_what_each_prompt_leaves_of_the_context(folder, monkeypatch):
    monkeypatch.setattr(local, "_LIMIT_STEP", 4)
    room = local.AutoConfig.from_pretrained(folder).max_position_embeddings - len("_user:  you:")
    prompts = ["a" * (room - left) for left in (3, 5, 9)]
    delivered = replies(folder, prompts, max_tokens=8192, shrink_to_fit=True)
    assert isinstance(delivered[prompts[0]], Failure)
    assert [delivered[prompt].reply_tokens for prompt in prompts[1:]] == [4, 8]


def test_flore_paper_takes_a_small_context_but_the_users_limit_must_fit(bench, folder, refused):
    settings = ("suite=flore_paper", "llm=local", f"llm.model={folder}", "limit=1", "dry_run=true")
    bench.run(*settings)
    assert "Lower llm.max_tokens" in refused(bench.run, *settings, "llm.max_tokens=8000")


def test_a_budget_stops_between_batches_and_caches_the_batch(folder, tmp_path):
    asker = Asker(model(folder, batch_size=2), tmp_path / "replies", Budget(1))
    with pytest.raises(UserError, match="at least 1 calls to go"):
        asker.replies([Item("task", "setting", prompt, prompt, None, "") for prompt in PROMPTS])
    assert sum(bool(asker.cached(prompt)) for prompt in PROMPTS) == 2


def test_reasoning_is_counted_by_the_models_tokenizer(folder, tmp_path):
    asker = Asker(model(folder), tmp_path / "replies")
    asker.cache.add("a", Completion("<think>é</think>yes", False, 13, 20))
    assert asker.cached("a").tokens == {"prompt": 13, "reply": 20, "reasoning": 17}
