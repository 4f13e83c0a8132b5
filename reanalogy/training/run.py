"""A training run that is ready to start or resume."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reanalogy.corpus import Corpus
from reanalogy.errors import UserError
from reanalogy.migrations import has_old_corpora
from reanalogy.models.checkpoint import Checkpoint, Stage, run_keys, stages_of
from reanalogy.runs.folder import RunDir
from reanalogy.runs.stages import is_private, trained_rules
from reanalogy.training.settings import TrainSettings
from reanalogy.utils.terminal import override


@dataclass
class Run:
    dir: RunDir
    id: str
    settings: TrainSettings
    corpus: Corpus
    earlier_stages: list[Stage]  # from `init_from`
    resume_from: Path | None = None
    resumed: Checkpoint | None = None  # without its tensors, which the `Trainer` loads
    name: str = ""  # in W&B
    unseen_val_rules: list[str] = field(init=False)  # those that no stage trains on

    def __post_init__(self) -> None:
        validates = self.settings.trainer.val_rules and not self.is_finished
        self.unseen_val_rules = self._unseen_val_rules() if validates else []

    @property
    def first_step(self) -> int:
        return self.resumed.global_step if self.resumed else 0

    @property
    def override(self) -> str:
        """The override that resumes this run, quoted for a shell."""
        return override("run_dir", self.dir.path)

    @property
    def checkpoint_keys(self) -> dict[str, Any]:
        return run_keys(self.id, self.settings.model_dump(mode="json"), self.corpus)

    @property
    def stages(self) -> list[Stage]:
        return stages_of(self.checkpoint_keys) + self.earlier_stages

    @property
    def may_log_samples(self) -> bool:
        """Whether rules and facts may go to W&B. The user's own do only if they ask for it."""
        return self.settings.logger.log_samples or not any(map(is_private, self.stages))

    @property
    def val_rules(self) -> list[str]:
        """The rules for `val/loss`. An old run keeps its own, so that its losses still compare."""
        is_old = has_old_corpora(self.settings.presets_version)
        return list(self.corpus.val) if is_old else self.unseen_val_rules

    @property
    def val_losses(self) -> dict[int, float]:
        """The validation losses of earlier launches. They are dropped if `val_rules` changed."""
        n_rules = self.settings.trainer.val_rules
        if self.resumed and self.resumed.config["trainer"]["val_rules"] == n_rules:
            return dict(self.resumed.val_losses)
        return {}

    @property
    def is_finished(self) -> bool:
        """Whether the last checkpoint is the end, under the settings of this launch."""
        if not (resumed := self.resumed):
            return False
        stopped = resumed.stopped_early and resumed.config["callbacks"] == self.settings.callbacks
        config, losses = self.settings.model_dump(), self.val_losses
        return replace(resumed, config=config, val_losses=losses, stopped_early=stopped).is_last

    def _unseen_val_rules(self) -> list[str]:
        unseen, corpus = list(self.corpus.val), self.corpus
        try:
            for stage in self.stages:
                unseen = trained_rules(stage, self.dir.path, corpus).unseen(unseen, corpus.dialect)
        except UserError:
            if not has_old_corpora(self.settings.presets_version):
                raise
            return []  # an old run must still resume, so it logs no Fact Score
        return unseen
