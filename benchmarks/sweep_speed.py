"""The 5 by 4 grid against batched `transformers.generate`, run for each cell.

    python benchmarks/sweep_speed.py [CHECKPOINT] [--rules 256] [--batch-size 32] [--ours-only]

Both write a fact and a rule for every episode, top-k and fact count, from prompts sorted by length.
Neither scores them, since that costs the same either way. It uses a GPU if there is one.
"""

import argparse
import time

import torch

from reanalogy.corpus import load_corpus
from reanalogy.data.vocabulary import END, PAD, RULE, encode_prompt
from reanalogy.models import shipped
from reanalogy.models.checkpoint import Checkpoint
from reanalogy.models.devices import default_device, inference
from reanalogy.models.generation.caches import padded
from reanalogy.models.generation.decoding import UNWRITABLE, continue_prompts
from reanalogy.rules import MAX_LENGTH
from reanalogy.runs.checkpoints import find_checkpoint
from reanalogy.scoring import Grid, make_episodes
from reanalogy.scoring.protocol import Prompt
from reanalogy.scoring.sweep import batches
from reanalogy.scoring.trial import Trial
from reanalogy.utils.terminal import table

TOP_K, N_FACTS = (2, 6, 10, 14, 18), (2, 5, 8, 12)


def by_length(trials: list[Trial], size: int) -> list[list[Trial]]:
    trials = sorted(trials, key=lambda trial: -len(encode_prompt(trial.shown)))
    return [trials[start : start + size] for start in range(0, len(trials), size)]


def ours(backbone, episodes, batch_size: int) -> None:
    wanted = [(goal, top_k) for goal in ("fact", "rule") for top_k in TOP_K]
    for batch in batches(episodes, Grid(("direct", "iil"), TOP_K, N_FACTS), batch_size):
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
    parser.add_argument("checkpoint", nargs="?", default=shipped.FOLDER)
    parser.add_argument("--data", default="pypi")
    parser.add_argument("--rules", type=int, default=256)
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--ours-only", action="store_true")
    args = parser.parse_args()
    checkpoint = Checkpoint.read(find_checkpoint(args.checkpoint))
    backbone = checkpoint.backbone().to(default_device()).eval()
    episodes = make_episodes(load_corpus(args.data).val, "python", n_rules=args.rules, seed=0)

    def timed(run) -> float:
        with inference(backbone.device):
            start = time.perf_counter()
            run(backbone, episodes, args.batch_size)
            return time.perf_counter() - start

    torch.manual_seed(0)
    ours(backbone, episodes[:2], args.batch_size)  # loads the kernels
    seconds = {"ours": timed(ours)}
    if not args.ours_only:
        seconds["generate, per cell"] = timed(per_cell)
    rows = [[name, f"{s:.1f}", f"{s / seconds['ours']:.1f}"] for name, s in seconds.items()]
    print(table([[f"{len(episodes)} rules on {backbone.device}", "seconds", "times ours"], *rows]))


if __name__ == "__main__":
    main()
