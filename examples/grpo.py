"""Train an LLM on the reward of its own rules, with trl's GRPO. It needs `pip install trl`.

python examples/grpo.py --model runs/sft --out runs/grpo

Start from the output of finetune.py: GRPO learns nothing while every reply earns 0.
"""

from argparse import ArgumentParser

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from reanalogy.env import reward, tasks

parser = ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--corpus", default="pypi")
parser.add_argument("--steps", type=int, default=100)
parser.add_argument("--group-size", type=int, default=8, help="replies to the prompt of a step")
parser.add_argument("--bf16", action="store_true", help="faster, if the GPU or CPU has bf16")
parser.add_argument("--out", required=True, help="a folder for the trained model")
args = parser.parse_args()

# trl passes every other column to `reward`, which finds the answer key there.
rows = [
    task | {"prompt": [{"role": "user", "content": task["prompt"]}]}
    for task in tasks(args.corpus, split="train", n=args.steps, seed=1)
]

config = GRPOConfig(
    output_dir=args.out,
    max_steps=args.steps,
    per_device_train_batch_size=args.group_size,
    num_generations=args.group_size,
    max_completion_length=64,
    learning_rate=1e-5,
    bf16=args.bf16,
    use_cpu=not torch.cuda.is_available(),
    gradient_checkpointing=False,
    logging_steps=1,
    save_strategy="no",
)
trainer = GRPOTrainer(
    model=args.model, reward_funcs=reward, args=config, train_dataset=Dataset.from_list(rows)
)
trainer.train()
trainer.save_model()
