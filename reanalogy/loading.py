"""`reanalogy.load`: a trained GPT or ReGPT, to ask for rules and facts from Python."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reanalogy.errors import UserError
from reanalogy.rules import MAX_LENGTH, Rule, RuleError
from reanalogy.scoring.episodes import MAX_FACTS
from reanalogy.scoring.protocol import Prompt, Reply, Request

if TYPE_CHECKING:
    from reanalogy.models.learner import ByteLearner


@dataclass(frozen=True)
class Model:
    """A trained model. It writes each token by sampling among the `top_k` likeliest."""

    learner: "ByteLearner" = field(repr=False)

    def rule(self, facts: Sequence[str], *, top_k: int = 1, seed: int = 0) -> str | None:
        """Return the regex that ReGPT infers, or None if it writes none. Nothing checks it."""
        if self.learner.dialect is None:
            raise UserError("GPT writes no rules. Call fact(), or load a ReGPT.")
        return self._ask(facts, Request("rule", top_k, seed)).rule

    def fact(self, facts: Sequence[str], *, top_k: int = 1, seed: int = 0) -> str | None:
        """Return another fact, or None. GPT writes it, and ReGPT draws it from its `rule`."""
        if self.learner.dialect is None:
            return self._ask(facts, Request("fact", top_k, seed)).fact
        if pattern := self.rule(facts, top_k=top_k, seed=seed):
            with suppress(RuleError):
                return Rule(pattern, self.learner.dialect).sample(1, int(seed))[0]
        return None

    def _ask(self, facts: Sequence[str], request: Request) -> Reply:
        if isinstance(facts, str) or not 1 <= len(facts) <= MAX_FACTS:
            raise UserError(f"Give a list of 1 to {MAX_FACTS} facts. reanalogy.infer takes more.")
        for fact in facts:
            if not isinstance(fact, str) or not 1 <= len(fact.encode()) <= MAX_LENGTH:
                raise UserError(f"A fact is a string of 1 to {MAX_LENGTH} bytes, not {fact!r}.")
        if request.top_k < 1:
            raise UserError(f"top_k is at least 1, not {request.top_k}.")
        return self.learner.answer([Prompt(tuple(facts), (request,))])[0][0]


def load(
    source: str | Path, device: str | None = None, backbone: Callable[..., Any] | None = None
) -> Model:
    """Load a run's folder, a .ckpt file, an export, or "shipped".

    `device` defaults to CUDA where there is a GPU. `backbone` is your own class, if the model was
    trained with one: a checkpoint never imports what it names.
    """
    # torch is slow to import, and `import reanalogy` needs none.
    from reanalogy.models.checkpoint import Checkpoint
    from reanalogy.models.devices import default_device
    from reanalogy.models.learner import ByteLearner
    from reanalogy.runs.checkpoints import find_checkpoint

    checkpoint = Checkpoint.read(find_checkpoint(source))
    network = checkpoint.backbone(backbone).to(device or default_device()).eval()
    return Model(ByteLearner(checkpoint.kind, network, checkpoint.rule_dialect))
