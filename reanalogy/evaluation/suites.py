"""`evaluate suite=NAME llm=KIND`: connects a suite, its models, the runner and the records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from reanalogy.errors import UserError
from reanalogy.evaluation.episodes import unseen_patterns
from reanalogy.evaluation.export import export, export_path
from reanalogy.evaluation.llms import askers_for, llm_outputs, report_usage
from reanalogy.evaluation.predictions import ItemAnswers, Predictions
from reanalogy.evaluation.records import published, run_id_for
from reanalogy.evaluation.settings import EvaluateSettings
from reanalogy.reporting.groups import ModelInfo
from reanalogy.reporting.results import Results
from reanalogy.reporting.samples import SuiteSample
from reanalogy.reporting.stored import read_models
from reanalogy.runs.folder import RunDir
from reanalogy.settings import Settings
from reanalogy.suites import preview
from reanalogy.suites.asking import oracle_replies
from reanalogy.suites.runner import Output, run_items
from reanalogy.suites.suite import Item, Suite, suite_named
from reanalogy.utils.terminal import notice


def run_suite(settings: EvaluateSettings, folder: Path) -> None:
    assert settings.suite
    name = settings.suite["name"]
    suite = suite_named(name)
    options = suite.options.parse(
        {k: v for k, v in settings.suite.items() if k not in ("name", "max_tokens")}, "suite."
    )
    predictions = [Predictions.read(path, for_suite=True) for path in settings.predictions or ()]
    if settings.export:
        export_path(settings)  # before the slow work
        return _export(_items(suite, options, settings), predictions, settings)
    if not (settings.llm or predictions or settings.dry_run):
        raise UserError(
            "A suite needs a model: llm=local, llm=openai, llm=oracle or predictions=FILE."
        )
    askers = askers_for(settings)
    if settings.dry_run:
        return print(preview.dry_run(_items(suite, options, settings), askers))
    if suite.check:
        suite.check(options)
    items = _items(suite, options, settings)
    oracle = ["oracle"] if settings.llm and not askers else []
    answers = _answers(predictions, items, [*askers, *oracle])
    about = {"suite": name, "seed": str(settings.seed)} | dict(
        suite.about(options) if suite.about else {}
    )
    with RunDir(folder).lock():
        run_id = run_id_for(folder, settings)
        checkpoints = list(_checkpoint_outputs(options, settings, items))
        models = [*(info for info, _ in checkpoints), *(each.info for each in predictions)]
        if {m.version for m in read_models(folder) if any(m.version)} - {m.version for m in models}:
            RunDir(folder).refuse_to_overwrite()
        outputs = llm_outputs(items, askers, settings, folder)
        outputs += run_items(items, "oracle", oracle_replies) if oracle else []
        outputs += [output for each in answers for output in each.outputs()]
        outputs += [output for _, found in checkpoints for output in found]
        # Each model brings the baselines for its items, so those are the same again and again.
        once = {(o.model, o.item.task, o.item.setting, o.item.id): o for o in outputs}.values()
        results = Results([SuiteSample.of(name, output) for output in once], models)
        llms = {model: asker.llm.metadata for model, asker in askers.items()}
        RunDir(folder).write_record("evaluate", run_id, settings, llms=llms)
        with published(results, about, settings, folder, run_id, {}) as tracker:
            if askers:
                usage = report_usage(askers, outputs, settings)
                RunDir(folder).append_metrics(0, usage)
                tracker.log(0, usage)
    if failed := [output for output in outputs if output.status == "failed"]:
        raise UserError(
            f"Items with no reply, which aren't scored: {len(failed):,}. For the first, asked of "
            f"{failed[0].model}, {failed[0].reply}. Once that is put right, launch again; replies "
            "are cached."
        )
    return None


def _answers(
    predictions: Sequence[Predictions], items: Sequence[Item], llms: Sequence[str]
) -> list[ItemAnswers]:
    names = [*llms, *(each.name for each in predictions)]
    for name in names:
        if names.count(name) > 1:
            raise UserError(f"Two models are called {name}. Rename the file of predictions.")
    return [ItemAnswers(each, items) for each in predictions]


def _items(suite: Suite[Any], options: Settings, settings: EvaluateSettings) -> list[Item]:
    if items := list(suite.items(options, settings.seed, settings.limit)):
        return items
    raise UserError("These settings leave the suite without items. Choose more tasks or rules.")


def _export(
    items: list[Item], predictions: Sequence[Predictions], settings: EvaluateSettings
) -> None:
    """With predictions, also the items that follow from their replies."""
    if len(predictions) > 1:
        raise UserError("Follow-up items are exported for one file of predictions at a time.")
    items = ItemAnswers(predictions[0], items).items if predictions else items
    export(map(preview.exported, items), settings)


def _checkpoint_outputs(
    options: Any, settings: EvaluateSettings, items: Sequence[Item]
) -> Iterator[tuple[ModelInfo, list[Output]]]:
    """Each checkpoint is a model of its own at each top-k."""
    if not settings.checkpoint:
        return
    from reanalogy.evaluation.candidates import read_candidates
    from reanalogy.models.devices import hardware
    from reanalogy.runs.ranks import explaining_memory
    from reanalogy.scoring import Grid, sweep
    from reanalogy.suites.reanalogy import as_outputs, corpus_of, episodes

    device, _ = hardware(settings.trainer.accelerator, devices=1, nodes=1)
    grid = Grid(options.methods, settings.top_k, options.n_facts, settings.temperature)
    asked, corpus = episodes(options, settings.seed, settings.limit), corpus_of(options)
    patterns = [episode.pattern for episode in asked]
    for candidate in read_candidates(settings.checkpoint):
        if (info := candidate.info).status == "kept":
            continue
        kept = set(unseen_patterns(patterns, corpus, options.split, [candidate]))
        unseen = [episode for episode in asked if episode.pattern in kept]
        if len(unseen) < len(asked):
            notice(f"{info.name} gets only the {len(unseen)} rules that it didn't train on.")
        with explaining_memory("Lower batch_size."):
            samples = sweep(candidate.learner(device), unseen, grid, batch_size=settings.batch_size)
        for top_k in sorted(grid.top_k):
            name, kind = (f"{text} top-k {top_k}" for text in (info.name, info.kind))
            own = (sample for sample in samples if sample.top_k == top_k)
            model = replace(
                info, name=name, kind=kind, settings={**info.settings, **settings.sampling}
            )
            yield model, list(as_outputs(name, own, items))
