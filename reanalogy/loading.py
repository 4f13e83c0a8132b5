"""`reanalogy.load`: a trained GPT or ReGPT, to ask for rules and facts from Python."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import PositiveInt

from reanalogy.errors import UserError
from reanalogy.inference import checked
from reanalogy.rules import MAX_LENGTH, Rule, RuleError
from reanalogy.scoring.episodes import MAX_FACTS
from reanalogy.scoring.protocol import Goal, Prompt, Reply, Request
from reanalogy.settings import Settings

if TYPE_CHECKING:
    from reanalogy.models.learner import ByteLearner


class _Sampling(Settings):
    top_k: PositiveInt
    seed: int


@dataclass(frozen=True)
class Model:
    """A trained model. It writes each token by sampling among the `top_k` likeliest."""

    learner: "ByteLearner" = field(repr=False)

    def rule(self, facts: Iterable[str], *, top_k: int = 1, seed: int = 0) -> str | None:
        """Return the regex that ReGPT infers, or None if it writes none. Nothing checks it."""
        if self.learner.dialect is None:
            raise UserError("GPT writes no rules. Call fact(), or load a ReGPT.")
        return self._ask("rule", facts, top_k, seed).rule

    def fact(self, facts: Iterable[str], *, top_k: int = 1, seed: int = 0) -> str | None:
        """Return another fact, or None. GPT writes it, and ReGPT draws it from its `rule`."""
        if self.learner.dialect is None:
            return self._ask("fact", facts, top_k, seed).fact
        if pattern := self.rule(facts, top_k=top_k, seed=seed):
            with suppress(RuleError):
                return Rule(pattern, self.learner.dialect).sample(1, int(seed))[0]
        return None

    def _ask(self, goal: Goal, facts: Iterable[str], top_k: int, seed: int) -> Reply:
        shown, _ = checked(facts, counterexamples=())
        if len(shown) > MAX_FACTS:
            raise UserError(f"Give a list of 1 to {MAX_FACTS} facts. reanalogy.infer takes more.")
        for fact in shown:
            if not 1 <= len(fact.encode()) <= MAX_LENGTH:
                raise UserError(f"A fact is a string of 1 to {MAX_LENGTH} bytes, not {fact!r}.")
        sampling = _Sampling.parse({"top_k": top_k, "seed": seed})
        request = Request(goal, sampling.top_k, sampling.seed)
        return self.learner.answer([Prompt(shown, (request,))])[0][0]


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
    network = checkpoint.backbone(backbone).eval()
    try:
        network.to(default_device() if device is None else device)
    except (RuntimeError, AssertionError) as error:
        reason = str(error).partition("\n")[0]
        raise UserError(f"Can't use device={device!r}: {reason}. Try device='cpu'.") from error
    return Model(ByteLearner(checkpoint.kind, network, checkpoint.rule_dialect))
