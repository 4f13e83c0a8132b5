"""Fine-tune an LLM to infer rules, with trl. It needs `pip install trl`.

python examples/finetune.py --out runs/sft
"""

from argparse import ArgumentParser

import torch
from datasets import Dataset
from trl import SFTConfig, SFTTrainer

from reanalogy.env import tasks

BATCH_SIZE = 4

parser = ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--corpus", default="pypi")
parser.add_argument("--steps", type=int, default=100)
parser.add_argument("--bf16", action="store_true", help="faster, if the GPU or CPU has bf16")
parser.add_argument("--out", required=True, help="a folder for the trained model")
args = parser.parse_args()

chats = [
    {
        "prompt": [{"role": "user", "content": task["prompt"]}],
        "completion": [{"role": "assistant", "content": task["answer"]}],
    }
    for task in tasks(args.corpus, split="train", n=args.steps * BATCH_SIZE)
]

config = SFTConfig(
    output_dir=args.out,
    max_steps=args.steps,
    per_device_train_batch_size=BATCH_SIZE,
    learning_rate=3e-4,
    warmup_steps=5,
    bf16=args.bf16,
    use_cpu=not torch.cuda.is_available(),
    gradient_checkpointing=False,
    save_strategy="no",
)
trainer = SFTTrainer(model=args.model, args=config, train_dataset=Dataset.from_list(chats))
trainer.train()
trainer.save_model()
