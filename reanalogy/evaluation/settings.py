"""Every setting of `evaluate`, with its type and range. The defaults live in conf/.

This imports no torch, so that a mistake is reported at once.
"""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from reanalogy.runs.settings import DeviceSettings, LoggerSettings
from reanalogy.settings import CorpusSettings, FactCount, OneOrMore, Settings, flattened

_SECRET = re.compile(r"api.?key|secret|password|authorization|(access|auth|api).?token", re.I)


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
