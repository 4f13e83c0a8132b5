"""The models that `llm.model` names: making them, running each in turn, and reporting the cost."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from reanalogy.corpus.cache import cache_folder
from reanalogy.errors import UserError
from reanalogy.evaluation.settings import EvaluateSettings, LLMSettings, LocalSettings
from reanalogy.llms.protocol import LLM
from reanalogy.reporting.samples import Row
from reanalogy.reporting.stored import read_rows
from reanalogy.runs.ranks import explaining_memory
from reanalogy.suites.asking import Asker, Budget
from reanalogy.suites.runner import Output, run_items, total_tokens
from reanalogy.suites.suite import Item
from reanalogy.utils.terminal import notice

# The shares of cut-off replies that call for advice: of all, and of one task and setting.
_HEAVY_TRUNCATION, _HEAVY_IN_ONE_SETTING = 0.1, 0.5


def askers_for(settings: EvaluateSettings) -> dict[str, Asker]:
    """Return an asker for each model, so that a mistake in the last shows before the first runs."""
    if not isinstance(llm := settings.llm, LLMSettings):
        return {}
    options = llm.model_dump(exclude={"name", "model", "token_budget"})
    # A suite's limit wasn't chosen with this model in mind.
    options["shrink_to_fit"] = llm.max_tokens == (settings.suite or {}).get("max_tokens")

    def client(model: str) -> LLM:
        if isinstance(llm, LocalSettings):
            from reanalogy.llms.local import LocalLLM  # torch is slow to import

            return LocalLLM(model, **options, seed=settings.seed)
        from reanalogy.llms.openai import OpenAILLM

        return OpenAILLM(model, **options, seed=settings.seed)

    budget = Budget(llm.token_budget)
    return {model: Asker(client(model), cache_folder() / "replies", budget) for model in llm.model}


def llm_outputs(items: Sequence[Item], askers: Mapping[str, Asker], folder: Path) -> list[Output]:
    """Run the models in turn. Each is freed before the next is loaded."""
    outputs: list[Output] = []
    for number, (model, asker) in enumerate(askers.items(), start=1):
        if len(askers) > 1:
            notice(f"Model {number} of {len(askers)}: {model}")
        asker.identify()
        _keep_earlier_results(folder, model, asker)
        with explaining_memory("Lower llm.batch_size, and launch again."), closing(asker.llm):
            outputs += run_items(items, model, asker.replies)
    return outputs


def _keep_earlier_results(folder: Path, model: str, asker: Asker) -> None:
    """Refuse a folder with finished replies that this launch would replace with others."""
    finished = {
        row.fields["prompt"]: row.fields["reply"]
        for row in read_rows(folder)
        if row.model == model and row.verdict in ("parsed", "unparsed")
    }
    asker.cache.adopt_unmarked(finished, asker.llm.is_author)
    for prompt, text in finished.items():
        if not (cached := asker.cache.get(prompt)) or cached.text != text:
            raise UserError(
                f"{folder} already holds replies of {model}, but the model behind that name has "
                "changed, or the reply cache can't show that it hasn't. Choose another run_dir."
            )


def report_usage(
    askers: Mapping[str, Asker], rows: Sequence[Row], settings: EvaluateSettings
) -> dict[str, int]:
    """Print and return what this launch spent, and the tokens of all each model's replies."""
    spent: Counter[str] = Counter()
    metrics: dict[str, int] = {}
    for model, asker in askers.items():
        replied = [row for row in rows if row.model == model and row.fields["tokens"]]
        _, total = total_tokens(row.fields for row in replied)
        estimate = " The server didn't count them all, so this is an estimate."
        notice(
            f"{model}: {total['prompt']:,} prompt and {total['reply']:,} reply tokens in all, "
            f"with {total['reasoning']:,} of reasoning.{estimate if asker.estimated else ''}"
        )
        _advise_on_truncation(model, replied, asker.llm.max_tokens, settings)
        metrics |= {f"tokens/{model}/{kind}": count for kind, count in total.items()}
        spent.update(asker.usage)
    notice(
        "Calls: {calls:,}, with {prompt_tokens:,} prompt and {reply_tokens:,} reply tokens. "
        "From the cache: {cached:,}.".format_map(spent)
    )
    return {f"usage/{name}": count for name, count in spent.items()} | metrics


def _advise_on_truncation(
    model: str, replied: Sequence[Row], max_tokens: int, settings: EvaluateSettings
) -> None:
    cut_off = [row for row in replied if row.verdict == "truncated"]
    cut, sizes = Counter(row.place for row in cut_off), Counter(row.place for row in replied)
    in_one_setting = any(cut[place] > _HEAVY_IN_ONE_SETTING * sizes[place] for place in cut)
    if len(cut_off) <= _HEAVY_TRUNCATION * len(replied) and not in_one_setting:
        return
    advice = (
        f"{len(cut_off):,} of {len(replied):,} replies of {model} ran out of tokens, and count as "
        f"wrong. Give it a larger context, or raise llm.max_tokens from {max_tokens}, whichever "
        "ran out: only those are asked again."
    )
    if any(row.fields["tokens"]["reasoning"] for row in cut_off):
        local = isinstance(settings.llm, LocalSettings)
        switch = "llm.thinking=false" if local else "+llm.extra_body.reasoning_effort=low"
        advice += f" Or have it reason less, as with {switch}."
    notice(advice)
