"""The 5 by 4 grid against batched `transformers.generate`, run for each cell.

    python benchmarks/sweep_speed.py CHECKPOINT [--rules 256] [--batch-size 32]

Both write a fact and a rule for every episode, top-k and fact count, from prompts sorted by length.
Neither scores them, since that costs the same either way.
"""

import argparse
import time

import torch

from reanalogy.corpus import load_corpus
from reanalogy.data.vocabulary import END, PAD, RULE, encode_prompt
from reanalogy.models.decoding import UNWRITABLE, continue_prompts, padded
from reanalogy.rules import MAX_LENGTH
from reanalogy.scoring import make_episodes
from reanalogy.scoring.protocol import Prompt
from reanalogy.scoring.sweep import batches
from reanalogy.scoring.trial import Trial
from reanalogy.terminal import table
from reanalogy.training.checkpoints import Checkpoint, find_checkpoint

TOP_K, N_FACTS = (2, 6, 10, 14, 18), (2, 5, 8, 12)


def by_length(trials: list[Trial], size: int) -> list[list[Trial]]:
    trials = sorted(trials, key=lambda trial: -len(encode_prompt(trial.shown)))
    return [trials[start : start + size] for start in range(0, len(trials), size)]


def ours(backbone, episodes, batch_size: int) -> None:
    wanted = [(goal, top_k) for goal in ("fact", "rule") for top_k in TOP_K]
    for batch in batches(episodes, N_FACTS, batch_size):
        prompts = [Prompt(t.shown, tuple(t.request(*want) for want in wanted)) for t in batch]
        continue_prompts(backbone, prompts)


def per_cell(backbone, episodes, batch_size: int) -> None:
    cells = [(k, n, marker) for k in TOP_K for n in N_FACTS for marker in (b"", bytes([RULE]))]
    for top_k, n_facts, marker in cells:
        for batch in by_length([Trial(episode, n_facts) for episode in episodes], batch_size):
            prompts = [encode_prompt(trial.shown) + marker for trial in batch]
            tokens = padded(prompts, backbone.device, left=True)
            backbone.generate(
                input_ids=tokens,
                attention_mask=tokens != PAD,
                do_sample=True,
                top_k=top_k,
                max_new_tokens=MAX_LENGTH + 1,
                suppress_tokens=UNWRITABLE,
                eos_token_id=END,
                pad_token_id=PAD,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkpoint")
    parser.add_argument("--rules", type=int, default=256)
    parser.add_argument("--batch-size", type=int, default=32)
    args = parser.parse_args()
    backbone = Checkpoint.read(find_checkpoint(args.checkpoint)).backbone().eval()
    episodes = make_episodes(load_corpus("pypi").val, "python", n_rules=args.rules, seed=0)
    torch.manual_seed(0)
    seconds = {}
    for name, run in {"generate, per cell": per_cell, "ours": ours}.items():
        start = time.perf_counter()
        run(backbone, episodes, args.batch_size)
        seconds[name] = time.perf_counter() - start
    print(table([["decoding", "seconds"], *([name, f"{s:.1f}"] for name, s in seconds.items())]))
    print(f"{seconds['generate, per cell'] / seconds['ours']:.1f} times as fast")


if __name__ == "__main__":
    main()
