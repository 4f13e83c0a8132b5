"""Every setting of `evaluate`, with its type and range. The defaults live in conf/.

This imports no torch, so that a mistake is reported at once.
"""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PlainSerializer,
    PositiveInt,
    field_validator,
    model_validator,
)

from reanalogy.benchmark import Benchmark
from reanalogy.errors import UserError
from reanalogy.reporting.groups import TRAINING_COLUMNS
from reanalogy.reporting.samples import TAKEN_NAMES
from reanalogy.runs.settings import DeviceSettings, LoggerSettings
from reanalogy.scoring import METHODS, METRICS, Grid, Sample
from reanalogy.settings import (
    CounterexampleCount,
    EpisodeDataSettings,
    FactCount,
    OneOrMore,
    Settings,
    Share,
    T,
    flattened,
)

_SECRET = re.compile(r"api.?key|secret|password|authorization|(access|auth|api).?token", re.I)
# Columns of the result files, which a metric can't be named after. So are some settings.
_COLUMNS = {*TAKEN_NAMES, *METRICS, *TRAINING_COLUMNS, *Sample.__annotations__, "n_seeds", "status"}
_COLUMNS |= {"reply", "answer", "details", "oracle", "tokens", "corpus", "fingerprint", "sampler"}
_COLUMNS |= {"checkpoints", "rules", "predictions_sha256", "benchmark_sha256", "benchmark_rules"}
_COLUMNS |= {"miss_cause", "rule_set", "grid", "retrieval_rules"}


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    if not names or len(set(names)) < len(names):
        raise ValueError("give a name, or a list of different names")
    return names


# One name is stored as text, and several as a list.
Names = Annotated[
    OneOrMore[T],
    AfterValidator(_distinct),
    PlainSerializer(lambda names: names[0] if len(names) == 1 else list(names)),
]


class OracleSettings(Settings):
    name: Literal["oracle"]


class LLMSettings(Settings):
    """What local and served models share."""

    name: str
    model: Names[str]
    max_tokens: PositiveInt
    system_prompt: str | None = None
    token_budget: PositiveInt | None = None


class LocalSettings(LLMSettings):
    name: Literal["local"]
    temperature: Annotated[float, Field(ge=0)]
    thinking: bool | None = None
    batch_size: PositiveInt


class OpenAISettings(LLMSettings):
    name: Literal["openai"]
    base_url: str | None
    api_key_env: str | None
    temperature: Annotated[float, Field(ge=0)] | None
    extra_body: dict[str, Any]
    concurrency: Annotated[int, Field(ge=1, le=1024)]
    retries: NonNegativeInt
    timeout: Annotated[float, Field(gt=0)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        """Settings are saved and logged, so a key mustn't get into them, or into these errors."""
        if (name := self.api_key_env) and not (name.isidentifier() and name.isupper()):
            raise ValueError("api_key_env names a variable, such as OPENAI_API_KEY, not the key")
        url = urlsplit(self.base_url or "http://host")
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("base_url is an address such as http://localhost:8000/v1")
        if "@" in url.netloc or url.query:
            raise ValueError("base_url can't hold a login or query; see llm.api_key_env")
        if any(_SECRET.search(key) for key, _ in flattened(self.extra_body)):
            raise ValueError("extra_body is saved, so it can't hold a key; see llm.api_key_env")
        return self


def _llm_settings(values: Any) -> Any:
    kinds: dict[str, type[Settings]] = {
        "oracle": OracleSettings,
        "local": LocalSettings,
        "openai": OpenAISettings,
    }
    if values is None:
        return None
    if not isinstance(values, dict) or values.get("name") not in kinds:
        raise ValueError("choose llm=local, llm=openai or llm=oracle")
    return kinds[values["name"]].parse(values, "llm.")


class EvaluateSettings(Settings):
    """A setting with a default here may be missing from a stored run, and then had that value."""

    seed: int
    run_dir: str | None
    checkpoint: OneOrMore[str] | None
    predictions: OneOrMore[str] | None = None
    benchmark: Benchmark | None = None
    data: EpisodeDataSettings
    split: Names[Literal["train", "val", "test", "all"]]
    n_rules: PositiveInt | None
    methods: OneOrMore[str]
    top_k: OneOrMore[PositiveInt]
    n_facts: OneOrMore[FactCount]
    n_counterexamples: CounterexampleCount = 0
    noise: Share = 0.0
    temperature: Annotated[float, Field(ge=0)] = 1.0
    n_samples: PositiveInt = 1
    batch_size: PositiveInt
    trainer: DeviceSettings
    logger: LoggerSettings
    suite: dict[str, Any] | None  # each suite checks its own
    llm: Annotated[
        OracleSettings | LocalSettings | OpenAISettings | None, BeforeValidator(_llm_settings)
    ]
    limit: PositiveInt | None
    dry_run: bool
    export: str | None
    metrics: dict[str, str] | None = None  # the user's functions, by column name
    backbone: dict[str, Any] | None = None  # only its `_target_` is read
    model: dict[str, Any] | None = None  # accepted as in training, but only the backbone is run
    chosen: tuple[str, ...] = Field((), exclude=True)  # the keys that the user set

    @field_validator("suite")
    @classmethod
    def _check_name(cls, suite: dict[str, Any] | None) -> dict[str, Any] | None:
        if suite and not suite.get("name") and suite.keys() - {"name"}:
            raise ValueError("its options need a suite. Add suite=NAME or suite.name=mine.module")
        return suite if suite and suite.get("name") else None

    @property
    def grid(self) -> Grid:
        return Grid(self.methods, self.top_k, self.n_facts, self.temperature, self.n_samples)

    @property
    def checkpoints(self) -> tuple[str, ...]:
        """The checkpoints of a sweep. The shipped model runs if nothing else would."""
        needed = not self.predictions and set(self.methods) & set(METHODS)
        return self.checkpoint or (("shipped",) if needed else ())

    @property
    def sampling(self) -> dict[str, float]:
        """`temperature` and `n_samples`, where they aren't 1."""
        return self.model_dump(include={"temperature", "n_samples"}, exclude_defaults=True)

    @property
    def negatives(self) -> dict[str, Any]:
        """`n_counterexamples` and `noise`, where they aren't 0."""
        return self.model_dump(include={"n_counterexamples", "noise"}, exclude_defaults=True)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for mistake in self._mistakes():
            raise UserError(mistake)
        return self

    def _mistakes(self) -> Iterator[str]:
        if self.logger.model_extra:
            yield "Lightning's loggers are for training. Choose logger=wandb or logger=none."
        for key in ("backbone", "model"):
            if getattr(self, key) and "_target_" not in getattr(self, key):
                yield f"The checkpoint sets {key}. Only +{key}._target_= can be added."
        for name in self.metrics or {}:
            if name in {*_COLUMNS, *type(self).model_fields} or name.endswith(("_low", "_high")):
                yield f"A metric can't be called {name}: that name is taken. Choose another."
        if "all" in self.split and {"val", "test"} & set(self.split):
            yield "split=all has the val and test rules too. Use all, or [train,all]."
        if self.export and self.dry_run:
            yield "A dry run writes nothing. Choose export or dry_run."
        if self.benchmark:
            data = self.data
            changes = {"data": data.name or data.path or data.dialect, "seed": self.seed}
            changes |= {"data.sampler": data.sampler == "authors", "split": self.split != ("test",)}
            for key in (*filter(changes.get, changes), *self.negatives):
                yield f"A benchmark's episodes are frozen, so leave out {key}."
        if self.suite:
            for key in ("checkpoint", "benchmark"):
                if getattr(self, key) and self.suite["name"] != "reanalogy":
                    yield f"A {key} can stand beside an LLM only in suite=reanalogy."
            for key in self.negatives:
                yield f"A suite's prompts are fixed, so leave out {key}."
            if self.n_samples != 1:
                yield "A suite asks each question once, so leave out n_samples."
            if self.temperature != 1 and not self.checkpoint:
                yield "temperature is for checkpoints. An LLM's is llm.temperature."
        else:
            for key in ("llm", "limit", "dry_run"):
                if getattr(self, key):
                    yield f"{key} is for the LLM suites. Choose one, as in suite=reanalogy."
            if self.export and self.predictions:
                yield "export writes episodes, and predictions scores answers. Choose one."
            _ = self.grid  # which checks itself
