"""LLMs, predictions and checkpoints on the items of a suite."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from reanalogy.errors import UserError
from reanalogy.evaluation.episodes import eligible
from reanalogy.evaluation.llms import askers_for, llm_outputs, report_usage
from reanalogy.evaluation.predictions import ItemAnswers, Predictions, require_distinct
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.reporting.groups import ModelInfo
from reanalogy.reporting.samples import TAKEN_NAMES, Row, row_from_record
from reanalogy.reporting.stored import read_models
from reanalogy.runs.folder import RunDir
from reanalogy.runs.ranks import explaining_memory
from reanalogy.runs.tracking import Tracker
from reanalogy.scoring import Grid, sweep
from reanalogy.suites import reanalogy
from reanalogy.suites.asking import oracle_replies
from reanalogy.suites.runner import Output, run_items
from reanalogy.suites.suite import Item, Suite, suite_named

if TYPE_CHECKING:
    from reanalogy.evaluation.candidates import Candidate


def load_suite(settings: EvaluateSettings) -> tuple[Suite[Any], Any]:
    """Return the suite and its checked options."""
    options = dict(settings.suite or {})
    options.pop("max_tokens", None)  # it is the default of `llm.max_tokens`
    suite = suite_named(str(options.pop("name")))
    for name in suite.meanings.keys() & {*TAKEN_NAMES, *(settings.metrics or {})}:
        raise UserError(f"The suite has a metric called {name}, as is another column. Rename one.")
    return suite, suite.options.parse(options, "suite.")


def make_items(suite: Suite[Any], options: Any, settings: EvaluateSettings) -> list[Item]:
    if not (items := list(suite.items(options, settings.seed, settings.limit))):
        raise UserError("These settings leave the suite without items. Choose more tasks or rules.")
    if len({(item.task, item.setting, item.id) for item in items}) < len(items):
        raise UserError("Two items of one task and setting have the same id. Give each its own.")
    return items


class SuiteTest:
    """The items and the models. It runs on one rank."""

    def __init__(
        self, settings: EvaluateSettings, files: list[Predictions], run_dir: RunDir
    ) -> None:
        assert settings.suite
        self._settings, self._run_dir, self._name = settings, run_dir, settings.suite["name"]
        suite, self._options = load_suite(settings)
        if not (settings.llm or files):
            raise UserError(
                "A suite needs a model: llm=local, llm=openai, llm=oracle or predictions=FILE."
            )
        self._askers = askers_for(settings)
        if suite.check:
            suite.check(self._options)
        self._items = make_items(suite, self._options, settings)
        self._oracle = ["oracle"] if settings.llm and not self._askers else []
        require_distinct([*self._askers, *self._oracle, *(file.name for file in files)])
        self._answers = [ItemAnswers(file, self._items) for file in files]
        self._candidates = []
        if settings.checkpoint:
            from reanalogy.evaluation.candidates import read_candidates  # torch is slow to import

            self._candidates = [c for c in read_candidates(settings) if c.info.status != "kept"]
            corpus = reanalogy.corpus_of(self._options)
            for candidate in self._candidates:
                candidate.count_training_rules(corpus)

        self.models = [self._model(c, k) for c in self._candidates for k in sorted(settings.top_k)]
        self.models += [file.info for file in files]
        self.metadata = {"suite": self._name, "seed": str(settings.seed)}
        self.metadata |= suite.about(self._options) if suite.about else {}
        self.suites = {self._name: suite}
        self.training_configs: dict[str, dict[str, Any]] = {}

    def is_finished(self) -> bool:
        """Return False, as replies are cached. Results of other weights or files are refused."""
        stored = {model.version for model in read_models(self._run_dir.path) if any(model.version)}
        if stored - {model.version for model in self.models}:
            self._run_dir.refuse_to_overwrite()
        return False

    def answer(self, run_id: str) -> Iterator[Row]:
        """Yield the rows. Each model brings the baselines for its items, which are kept once."""
        ours = [output for each in self._candidates for output in self._checkpoint_outputs(each)]
        outputs = llm_outputs(self._items, self._askers, self._run_dir.path)
        outputs += run_items(self._items, "oracle", oracle_replies) if self._oracle else []
        outputs += [*(output for each in self._answers for output in each.outputs()), *ours]
        once = {(o.model, o.item.task, o.item.setting, o.item.id): o for o in outputs}
        yield from (row_from_record(output.record(self._name)) for output in once.values())
        llms = {model: asker.llm.metadata for model, asker in self._askers.items()}
        self._run_dir.write_record("evaluate", run_id, self._settings, llms=llms)

    def finish(self, rows: list[Row], tracker: Tracker) -> None:
        """Report the tokens that were spent, and fail if some items got no reply."""
        if self._askers:
            usage = report_usage(self._askers, rows, self._settings)
            self._run_dir.append_metrics(0, usage)
            tracker.log(0, usage)
        if failed := [row for row in rows if row.verdict == "failed"]:
            raise UserError(
                f"Items with no reply, which aren't scored: {len(failed):,}. For the first, asked "
                f"of {failed[0].model}, {failed[0].fields['reply']}. Once that is fixed, launch "
                "again; replies are cached."
            )

    def _model(self, candidate: "Candidate", top_k: int) -> ModelInfo:
        """A checkpoint is a separate model at each top-k."""
        info = candidate.info
        return replace(info, name=f"{info.name} top-k {top_k}", kind=f"{info.kind} top-k {top_k}")

    def _checkpoint_outputs(self, candidate: "Candidate") -> Iterator[Output]:
        """Run a checkpoint on the episodes behind the items of the `reanalogy` suite."""
        from reanalogy.models.devices import hardware

        settings, options = self._settings, self._options
        asked = reanalogy.episodes(options, settings.seed, settings.limit)
        patterns, corpus = [episode.pattern for episode in asked], reanalogy.corpus_of(options)
        kept = set(eligible(patterns, corpus, options.split, [candidate]))
        device, _ = hardware(settings.trainer.accelerator, devices=1, nodes=1)
        grid = Grid(options.methods, settings.top_k, options.n_facts, settings.temperature)
        episodes = [episode for episode in asked if episode.pattern in kept]
        with explaining_memory("Lower batch_size."):
            learner = candidate.learner(device)
            samples = sweep(learner, episodes, grid, batch_size=settings.batch_size)
        for top_k in sorted(grid.top_k):
            own = (sample for sample in samples if sample.top_k == top_k)
            yield from reanalogy.as_outputs(self._model(candidate, top_k).name, own, self._items)
