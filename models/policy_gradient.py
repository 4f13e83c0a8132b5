"""Reward training: ReGPT writes several rules for each prompt, and learns from the better ones.

This is REINFORCE, with the mean reward of a prompt's group as the baseline. The prompts are the
rows of the usual stream, and each row seeds its own samples, so resuming and ranks work as ever.
"""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any, NamedTuple

import torch
from torch import Tensor

from reanalogy.data import Batch, decode
from reanalogy.data.datamodule import FactDataModule
from reanalogy.data.vocabulary import RULE
from reanalogy.models.continuations import Continuation, weighted_losses
from reanalogy.models.generation.decoding import sample_slots, slot_text
from reanalogy.models.lightning_internals import is_logged
from reanalogy.models.module import LanguageModel
from reanalogy.scoring.protocol import Request
from reanalogy.scoring.reward import Reward, Task, group_rewards
from reanalogy.settings import RewardSettings
from reanalogy.utils.seeds import stable_seed
from reanalogy.utils.workers import process_pool


class _Prompt(NamedTuple):
    tokens: bytes  # up to the rule's marker
    task: Task


class PolicyGradient(LanguageModel):
    """A `LanguageModel` on a `FactDataModule` whose loss is mostly minus the expected reward."""

    def __init__(self, *arguments: Any, options: RewardSettings, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.options = options
        self._earned = torch.zeros(3)  # since the last log line: both parts of `Reward`, and rules
        self._pool: Executor | None = None

    def setup(self, stage: str) -> None:
        self._workers = self._data.workers_for(self.trainer)
        self._pool = process_pool(self._workers) if self._workers else None

    def teardown(self, stage: str) -> None:
        if self._pool:
            self._pool.shutdown()

    @property
    def _data(self) -> FactDataModule:
        return self.trainer.datamodule  # type: ignore[attr-defined]

    @property
    def _has_begun(self) -> bool:
        return self.global_step >= (self.options.after_steps or 0)

    def loss(self, batch: Batch) -> Tensor:
        """Return the policy-gradient loss, plus the weighted next-token loss."""
        if not self._has_begun:
            return super().loss(batch)
        rows = [bytes(row) for row in batch.tokens.tolist()]
        prompts = list(filter(None, map(self._prompt, rows, batch.rules)))
        self.backbone.eval()  # no dropout, so the policy that is scored is the one that was sampled
        with torch.compiler.set_stance("force_eager"):
            groups = self._sample(prompts)
            judged = zip(prompts, groups, self._rewards(prompts, groups), strict=True)
            continuations = [each for group in judged for each in self._advantages(*group)]
            policy, next_token = weighted_losses(self.backbone, rows, continuations)
        self.backbone.train()
        self._next_token_loss = next_token.detach()
        return policy + self.options.supervised_weight * next_token

    def _loss_to_log(self, loss: Tensor) -> Tensor:
        return self._next_token_loss if self._has_begun else loss

    def _prompt(self, row: bytes, pattern: str) -> _Prompt | None:
        """Return the row up to its rule, or None if no fact comes before the rule."""
        tokens, data = row[: row.find(RULE) + 1], self._data
        if not (facts := tuple(decode(tokens)[0])):
            return None
        seed = stable_seed(self.seed, self.global_step, pattern, *facts)
        return _Prompt(
            tokens, Task(pattern, data.corpus.dialect, seed, facts, data.episode_sampler)
        )

    def _sample(self, prompts: list[_Prompt]) -> list[Counter[bytes]]:
        """Sample a group of rules for each prompt, and count the repeats."""
        size, top_k = self.options.group_size, self.options.top_k
        seeds = [stable_seed(prompt.task.seed, n) for prompt in prompts for n in range(size)]
        starts = [prompt.tokens for prompt in prompts for _ in range(size)]
        slots = sample_slots(self.backbone, starts, [Request("rule", top_k, s) for s in seeds])
        return [
            Counter(own[0] for own in slots[at : at + size]) for at in range(0, len(slots), size)
        ]

    def _rewards(
        self, prompts: list[_Prompt], groups: list[Counter[bytes]]
    ) -> Iterator[list[Reward]]:
        tasks = [prompt.task for prompt in prompts]
        patterns = [list(map(slot_text, group)) for group in groups]
        if not self._pool:
            return map(group_rewards, tasks, patterns)
        chunk = len(tasks) // (4 * self._workers) + 1
        return self._pool.map(group_rewards, tasks, patterns, chunksize=chunk)

    def _advantages(
        self, prompt: _Prompt, group: Counter[bytes], earned: list[Reward]
    ) -> list[Continuation]:
        """Weight each rule by how far it beat its group. A group that ties teaches nothing."""
        if not earned:
            return []
        rewards = dict(zip(group, earned, strict=True))
        self._earned += torch.tensor([[*rewards[slot], 1] for slot in group.elements()]).sum(0)
        totals = {slot: each.total(self.options.fact_weight) for slot, each in rewards.items()}
        if len(set(totals.values())) == 1:
            return []
        shares = {slot: count / group.total() for slot, count in group.items()}
        baseline = sum(shares[slot] * totals[slot] for slot in group)
        return [
            Continuation(prompt.tokens, slot, shares[slot] * (totals[slot] - baseline))
            for slot in group
        ]

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        super().on_before_optimizer_step(optimizer)
        if not self._has_begun:
            return
        earned = self.trainer.strategy.reduce(
            self._earned.to(self.device, copy=True), reduce_op="sum"
        )
        for name, mean in zip(Reward._fields, earned[:2] / earned[2].clamp(min=1), strict=True):
            self.log(f"train/{name}", mean)
        if is_logged(self.trainer, self.global_step + 1):
            self._earned.zero_()
