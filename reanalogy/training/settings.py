"""Every setting of `train` and `evaluate`, with its type and range. The defaults live in conf/.

This imports no torch, so that a mistake is reported at once.
"""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from reanalogy.settings import CorpusSettings, FactCount, OneOrMore, Settings, Share, flattened

_SECRET = re.compile(r"api.?key|secret|password|authorization|(access|auth|api).?token", re.I)


def _range(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value, value]


class DataSettings(CorpusSettings):
    name: str
    sampler: Literal["reanalogy", "exrex"]
    n_facts: Annotated[tuple[FactCount, FactCount], BeforeValidator(_range)]
    batch_tokens: Annotated[int, Field(ge=1024, le=2**22)]
    workers: NonNegativeInt | None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.n_facts[0] > self.n_facts[1]:
            raise ValueError("n_facts is [fewest,most], in that order")
        return self


class ModelSettings(Settings):
    name: Literal["gpt", "regpt"]
    rule_last: Share = 1.0
    plain_rules: bool = False


class BackboneSettings(Settings):
    architecture: Literal["gpt2", "lfm2"]
    layers: PositiveInt
    width: PositiveInt
    heads: PositiveInt
    mlp_width: PositiveInt
    dropout: Annotated[float, Field(ge=0, lt=1)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.width % (2 * self.heads):
            raise ValueError(f"width must be a multiple of twice the {self.heads} heads")
        if self.architecture == "lfm2" and self.dropout:
            raise ValueError("lfm2 has no dropout, so leave it at 0")
        if self.architecture == "lfm2" and self.layers < 2:
            raise ValueError("lfm2 needs at least 2 layers, since the first has no attention")
        return self


class OptimizerSettings(Settings):
    name: Literal["adam", "muon"]
    lr: Annotated[float, Field(gt=0)]
    weight_decay: Annotated[float, Field(ge=0)]
    warmup_steps: NonNegativeInt
    decay_share: Share


class DeviceSettings(Settings):
    accelerator: Literal["auto", "cpu", "cuda", "gpu"]
    devices: PositiveInt | Literal["auto"]
    num_nodes: PositiveInt


class TrainerSettings(DeviceSettings):
    precision: Literal["auto", "32", "32-true", "bf16-mixed"] | Literal[32]
    compile: bool
    max_steps: PositiveInt
    max_time: str | None
    accumulate_grad_batches: PositiveInt
    gradient_clip_val: Annotated[float, Field(gt=0)] | None
    log_every_n_steps: PositiveInt
    val_check_interval: PositiveInt
    val_rules: NonNegativeInt
    patience: PositiveInt | None
    # Stored configs may lack these.
    micro_batch_tokens: Annotated[int, Field(ge=1024)] | None = None
    attention: Literal["flash", "cudnn", "efficient"] = "flash"

    @property
    def max_seconds(self) -> float:
        if self.max_time is None:
            return float("inf")
        parts = map(int, reversed(self.max_time.split(":")))
        return sum(part * unit for part, unit in zip(parts, (1, 60, 3600, 86400), strict=False))

    @model_validator(mode="after")
    def _check(self) -> Self:
        parts = (self.max_time or "0:0:0").split(":")
        if len(parts) not in (3, 4) or not all(part.isdecimal() for part in parts):
            raise ValueError("max_time is HH:MM:SS or DD:HH:MM:SS, as in 00:20:00")
        return self


class LoggerSettings(Settings):
    mode: Literal["auto", "offline", "disabled"]
    project: str
    entity: str | None
    name: str | None
    tags: OneOrMore[str]


class TrainSettings(Settings):
    seed: int
    run_dir: str | None
    checkpoint_every: PositiveInt
    data: DataSettings
    model: ModelSettings
    backbone: BackboneSettings
    optimizer: OptimizerSettings
    trainer: TrainerSettings
    logger: LoggerSettings


class OracleSettings(Settings):
    name: Literal["oracle"]


class LocalSettings(Settings):
    name: Literal["local"]
    model: str
    temperature: Annotated[float, Field(ge=0)]
    max_tokens: PositiveInt
    batch_size: PositiveInt


class OpenAISettings(Settings):
    name: Literal["openai"]
    model: str
    base_url: str | None
    api_key_env: str
    temperature: Annotated[float, Field(ge=0)] | None
    max_tokens: PositiveInt
    extra_body: dict[str, Any]
    concurrency: Annotated[int, Field(ge=1, le=1024)]
    retries: NonNegativeInt
    timeout: Annotated[float, Field(gt=0)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        """Settings are saved and logged, so a key mustn't get into them, or into these errors."""
        if not (self.api_key_env.isidentifier() and self.api_key_env.isupper()):
            raise ValueError("api_key_env names a variable, such as OPENAI_API_KEY, not the key")
        url = urlsplit(self.base_url or "http://host")
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("base_url is an address such as http://localhost:8000/v1")
        if "@" in url.netloc or url.query:
            raise ValueError(f"base_url can't hold a login or query; set {self.api_key_env}")
        if any(_SECRET.search(key) for key, _ in flattened(self.extra_body)):
            raise ValueError(f"extra_body is saved, so it can't hold a key; set {self.api_key_env}")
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
    seed: int
    run_dir: str | None
    checkpoint: OneOrMore[str] | None
    data: CorpusSettings
    split: Literal["train", "val", "test"]
    n_rules: PositiveInt | None
    methods: OneOrMore[str]
    top_k: OneOrMore[PositiveInt]
    n_facts: OneOrMore[FactCount]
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
