"""Time the 5 by 4 grid against batched `transformers.generate`, run for each cell.

    python benchmarks/sweep_speed.py [CHECKPOINT] [--rules 256] [--ours-only]

Both write a fact and a rule for every episode, top-k and fact count, from prompts sorted by length.
Neither scores them, since that costs the same either way. It uses a GPU if there is one.
"""

import argparse
import time
from itertools import product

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

TOP_K, N_FACTS, BATCH_SIZE = (2, 6, 10, 14, 18), (2, 5, 8, 12), 32


def ours(backbone, episodes) -> None:
    wanted = [(goal, top_k) for goal in ("fact", "rule") for top_k in TOP_K]
    for batch in batches(episodes, Grid(("direct", "iil"), TOP_K, N_FACTS), BATCH_SIZE):
        prompts = [Prompt(t.shown, tuple(t.request(*want) for want in wanted)) for t in batch]
        continue_prompts(backbone, prompts)


def per_cell(backbone, episodes) -> None:
    for top_k, n_facts, marker in product(TOP_K, N_FACTS, [b"", bytes([RULE])]):
        prompts = [encode_prompt(Trial(episode, n_facts).shown) + marker for episode in episodes]
        prompts.sort(key=len, reverse=True)
        for start in range(0, len(prompts), BATCH_SIZE):
            tokens = padded(prompts[start : start + BATCH_SIZE], backbone.device, left=True)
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
    parser.add_argument("--rules", type=int, default=256)
    parser.add_argument("--ours-only", action="store_true")
    args = parser.parse_args()
    checkpoint = Checkpoint.read(find_checkpoint(args.checkpoint))
    backbone = checkpoint.backbone().to(default_device()).eval()
    episodes = make_episodes(load_corpus("pypi").val, "python", n_rules=args.rules, seed=0)
    torch.manual_seed(0)
    ours(backbone, episodes[:2])  # loads the kernels
    for run in [ours] if args.ours_only else [ours, per_cell]:
        with inference(backbone.device):
            start = time.perf_counter()
            run(backbone, episodes)
            seconds = time.perf_counter() - start
        print(f"{run.__name__}: {seconds:.1f} s for {len(episodes)} rules on {backbone.device}")


if __name__ == "__main__":
    main()
