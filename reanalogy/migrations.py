"""All that today's code knows about the files of earlier releases.

Each function takes plain data or a path, so any module may call it.
"""

import csv
from collections.abc import Callable, Collection, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from reanalogy.utils.outputs import LEDGER
from reanalogy.utils.seeds import stable_seed

# A run's settings record the version that it began with. Raise it when a preset changes a setting
# that defines a run, and list those settings below.
PRESETS_VERSION = 3
_CHANGED_IN_PRESETS = {
    2: {"backbone.dropout", "optimizer.warmup_steps", "trainer.gradient_clip_val"},
    3: {"model.rule_last", "model.plain_rules"},  # in the reward's presets alone
}

EARLIER_CORPORA = "earlier_corpora"  # a folder of old runs, in place of the hashes of `init_from`


def upgrade_checkpoint(contents: dict[str, Any]) -> dict[str, Any]:
    """Return a checkpoint of any version with the keys of the current one."""
    if "pytorch-lightning_version" not in contents:  # version 1
        contents = contents | _lightning_keys(contents)
    if not contents.get("train_tokens"):  # version 1 counted none
        contents["counted_from_step"] = contents["global_step"]
    if data := contents.get("FactDataModule"):
        data["layout"] = {"n_counterexamples": 0, "noise": 0.0} | data["layout"]
    return contents


def _lightning_keys(contents: Mapping[str, Any]) -> dict[str, Any]:
    """Derive the keys that make version 2 a Lightning checkpoint."""
    config = contents["config"]
    trainer = config.get("trainer", {})
    return {
        "pytorch-lightning_version": metadata.version("lightning"),
        "epoch": 0,
        "optimizer_states": [contents["optimizer_state"]],
        "lr_schedulers": [],
        "hyper_parameters": {
            "recipe": config.get("optimizer"),
            "seed": config.get("seed"),
            "max_steps": trainer.get("max_steps"),
            "clip": trainer.get("gradient_clip_val") or float("inf"),
        },
    }


def presets_version(config: Mapping[str, Any]) -> int:
    """Return the version of the presets that a stored run began with."""
    return config.get("presets_version", 1)


def changed_in_presets(config: Mapping[str, Any], overridden: Collection[str]) -> set[str]:
    """Return the settings whose presets have changed since the run with this config began.

    The run keeps its own values for these, so that its original command still resumes it. Keys
    that the user has `overridden` are left out.
    """
    later = [keys for at, keys in _CHANGED_IN_PRESETS.items() if at > presets_version(config)]
    changed = set().union(*later).difference(overridden)
    if "model" in overridden or not config["model"].get("reward"):
        return {key for key in changed if not key.startswith("model.")}
    return changed


def has_old_corpora(version: int) -> bool:
    """Return whether a run with this `presets_version` built its corpora in the old way.

    Then `local` mined every installed package, a rule file's own splits were ignored, and the
    validation loss included rules that the model had trained on.
    """
    return version < 3


def old_run_had_saved(record: Mapping[str, Any], step: int) -> bool:
    """Return whether a run that logged no `train/saved_step` had saved by `step`."""
    config = record["config"]
    if "checkpoint_minutes" in config:  # it would have logged that metric
        return False
    # Saves were synchronous, and the first release recorded no version.
    had_finished = "version" not in record and step >= config["trainer"]["max_steps"]
    return step > config["checkpoint_every"] or had_finished


def is_old_export(rules: Sequence[tuple[Any, str]]) -> bool:
    """Return whether (split, pattern) pairs came from a `corpus -o` that wrote no `dialect`."""
    splits = ("train", "val", "test")
    if len(rules) < 20 or any(split not in splits for split, _ in rules):
        return False  # a few could be in its order by chance
    order = [(splits.index(split), stable_seed(pattern)) for split, pattern in rules]
    return order == sorted(order)


def evaluation_metadata(results_csv: Path) -> dict[str, str]:
    """Return what was run, for a folder from before evaluation.json. Only results.csv had it."""
    with results_csv.open(encoding="utf-8-sig", newline="") as file:
        row = next(csv.DictReader(file), {})
    if "format_version" not in row:
        raise ValueError("it isn't a file of ours")
    keys = ("suite", "corpus", "fingerprint", "split", "seed", "checkpoints")
    return {key: row[key] for key in keys if row.get(key)}


def predates_ledger(folder: Path) -> bool:
    """Return whether it has results from before we listed our files, and so may replace them."""
    has_results = any((folder / name).exists() for name in ("evaluation.json", "samples.jsonl"))
    return has_results and not (folder / LEDGER).exists()


def upgrade_cached_reply(line: dict[str, Any], max_tokens: int) -> dict[str, Any]:
    """Return a line of the reply cache with today's keys. One without a fingerprint gets ""."""
    if "fingerprint" in line:
        return line
    # Earlier releases believed a server that said "stop" although the reply used every token.
    tokens, reasoning = line["reply_tokens"], line.get("reasoning_tokens", 0)
    at_limit = any(0 < max_tokens <= n <= max_tokens + 1 for n in (tokens, tokens - reasoning))
    truncated = line["truncated"] or at_limit
    return line | {"fingerprint": "", "reasoning_tokens": reasoning, "truncated": truncated}


def repeats_old_replies(replies: Mapping[str, str], ask: Callable[[str], str]) -> bool:
    """Return whether a model wrote `replies`, which were cached by prompt without a fingerprint.

    The longest three to eight are asked again. All must start as before, or two long ones must.
    """
    prompts = sorted(replies, key=lambda prompt: -len(replies[prompt]))[:8]
    repeated = []
    for n_asked, prompt in enumerate(prompts, start=1):
        old, new = replies[prompt], ask(prompt)
        if old and old[:80] == new[:80]:
            repeated.append(old)
        n_long = sum(len(reply) >= 30 for reply in repeated)
        if n_asked >= min(3, len(prompts)) and (len(repeated) == n_asked or n_long >= 2):
            return True
    return False
