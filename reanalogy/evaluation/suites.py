"""`evaluate suite=NAME llm=KIND`: wires a suite, a model, the runner and the records together."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from reanalogy.corpus.cache import cache_folder
from reanalogy.errors import UserError
from reanalogy.evaluation.settings import EvaluateSettings, LocalSettings, OpenAISettings
from reanalogy.llms.protocol import LLM
from reanalogy.reporting.result_files import write_json_lines
from reanalogy.reporting.suite_results import SuiteResults
from reanalogy.runs.folder import (
    lock_run_dir,
    new_run_id,
    read_record,
    refuse_to_overwrite,
    write_record,
)
from reanalogy.runs.provenance import provenance
from reanalogy.runs.tracking import append_metrics, tracked
from reanalogy.settings import Settings, flattened
from reanalogy.suites import preview
from reanalogy.suites.asking import Asker, oracle_replies
from reanalogy.suites.runner import Output, run_items
from reanalogy.suites.suite import Item, Suite
from reanalogy.terminal import notice

# These change how a suite is run, and not what it finds.
_PACE = ("llm.concurrency", "llm.retries", "llm.timeout", "llm.batch_size", "logger.", "run_dir")


def run_suite(settings: EvaluateSettings, choose_folder: Callable[[], Path]) -> None:
    assert settings.suite
    name = settings.suite["name"]
    suite: Suite[Any] = _named(name)
    values = {key: value for key, value in settings.suite.items() if key != "name"}
    options = suite.options.parse(values, "suite.")
    if settings.checkpoint and name != "reanalogy":
        raise UserError("A checkpoint can stand beside an LLM only in suite=reanalogy.")
    if settings.export and settings.dry_run:
        raise UserError("A dry run writes nothing. Choose export or dry_run.")
    if settings.export:
        return _export(_items(suite, options, settings), Path(settings.export).expanduser())
    if not settings.llm and not settings.dry_run:
        raise UserError("A suite needs a model: llm=local, llm=openai or llm=oracle.")
    llm = _llm(settings)
    asker = Asker(llm, cache_folder() / "replies") if llm else None
    if settings.dry_run:
        is_cached = asker.cache.get if asker else lambda prompt: False
        return print(preview.dry_run(_items(suite, options, settings), is_cached))
    if suite.check:
        suite.check(options)
    items = _items(suite, options, settings)
    folder = choose_folder()
    with lock_run_dir(folder):
        run_id = _run_id(folder, settings)
        return _evaluate(suite, options, items, settings, asker, folder, run_id)


def _evaluate(
    suite: Suite[Any],
    options: Any,
    items: Sequence[Item],
    settings: EvaluateSettings,
    asker: Asker | None,
    folder: Path,
    run_id: str,
) -> None:
    assert settings.suite
    of_checkpoints = list(_checkpoint_outputs(options, settings, items))
    model = getattr(settings.llm, "model", "oracle")
    with _explaining_memory(settings):
        outputs = run_items(items, model, asker.replies if asker else oracle_replies)
    results = SuiteResults(suite, outputs + of_checkpoints)
    write_record(folder, "evaluate", run_id, settings, **provenance())
    about = {"suite": settings.suite["name"], "seed": str(settings.seed)}
    about |= suite.about(options) if suite.about else {}
    results.write(folder, about)
    print(results.table(), flush=True)
    config = about | settings.model_dump(mode="json")
    with tracked(
        settings.logger, folder, job_type="evaluate", run_id=run_id, group=run_id, config=config
    ) as tracker:
        tracker.log_table("results", results.rows)
        if asker:
            usage = {f"usage/{name}": count for name, count in asker.usage.items()}
            append_metrics(folder, 0, usage)
            tracker.log(0, usage)
            notice(
                "Calls: {calls:,}, with {prompt_tokens:,} prompt and {reply_tokens:,} reply tokens."
                " From the cache: {cached:,}.".format_map(asker.usage)
            )
    notice(f"Wrote results.csv, samples.jsonl and report.html in {folder}")
    if failed := [output for output in outputs if output.status == "failed"]:
        raise UserError(
            f"Items with no reply, which aren't scored: {len(failed):,}. For the first, "
            f"{failed[0].reply}. Once that is put right, launch again; replies are cached."
        )


def _run_id(folder: Path, settings: EvaluateSettings) -> str:
    """The very same evaluation may be launched again in its folder, to fill in failed requests."""

    def defining(config: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in flattened(config) if not key.startswith(_PACE)}

    earlier = read_record(folder)
    if earlier and defining(earlier["config"]) == defining(settings.model_dump(mode="json")):
        return earlier["id"]
    refuse_to_overwrite(folder)
    return new_run_id()


def _named(name: str) -> Suite[Any]:
    module = f"reanalogy.suites.{name}"
    with suppress(AttributeError):
        if name.isidentifier() and find_spec(module):
            return import_module(module).SUITE
    raise UserError(f"There is no suite named {name}. Choose one with suite=NAME.")


def _items(suite: Suite[Any], options: Settings, settings: EvaluateSettings) -> list[Item]:
    if items := list(suite.items(options, settings.seed, settings.limit)):
        return items
    raise UserError("These settings leave the suite without items. Choose more tasks or rules.")


def _export(items: Sequence[Item], path: Path) -> None:
    if path.exists():
        raise UserError(f"{path} exists. Give export another name.")
    write_json_lines(path, map(preview.exported, items))
    notice(f"Items written to {path}: {len(items):,}")


def _llm(settings: EvaluateSettings) -> LLM | None:
    """None for the oracle."""
    match settings.llm:
        case LocalSettings() as local:
            from reanalogy.llms.local import LocalLLM  # torch is slow to import

            return LocalLLM(**local.model_dump(exclude={"name"}), seed=settings.seed)
        case OpenAISettings() as served:
            from reanalogy.llms.openai import OpenAILLM

            return OpenAILLM(**served.model_dump(exclude={"name"}), seed=settings.seed)
    return None


def _explaining_memory(settings: EvaluateSettings) -> AbstractContextManager[None]:
    if not isinstance(settings.llm, LocalSettings):
        return nullcontext()
    from reanalogy.runs.ranks import explaining_memory

    return explaining_memory("Lower llm.batch_size; the replies so far are cached.")


def _checkpoint_outputs(
    options: Any, settings: EvaluateSettings, items: Sequence[Item]
) -> Iterator[Output]:
    if not settings.checkpoint:
        return
    from reanalogy.evaluation.evaluate import read_candidates, unseen_patterns
    from reanalogy.runs.launch import hardware
    from reanalogy.runs.ranks import explaining_memory
    from reanalogy.scoring import Grid, sweep
    from reanalogy.suites.reanalogy import as_outputs, corpus_of, episodes

    device, _ = hardware(settings.trainer.model_copy(update={"devices": 1, "num_nodes": 1}))
    grid = Grid(options.methods, settings.top_k, options.n_facts)
    asked = episodes(options, settings.seed, settings.limit)
    for candidate in read_candidates(settings):
        patterns = [episode.pattern for episode in asked]
        kept = set(unseen_patterns(patterns, corpus_of(options), options.split, candidate))
        unseen = [episode for episode in asked if episode.pattern in kept]
        if len(unseen) < len(asked):
            notice(f"{candidate.name} gets only the {len(unseen)} rules that it didn't train on.")
        with explaining_memory("Lower batch_size."):
            samples = sweep(candidate.learner(device), unseen, grid, batch_size=settings.batch_size)
        yield from as_outputs(samples, items)
