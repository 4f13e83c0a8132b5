"""Typed settings, whose errors name the key to change. The defaults live in conf/."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from reanalogy.errors import UserError
from reanalogy.rules import Dialect
from reanalogy.rules.dialects.translation import SourceDialect

T = TypeVar("T")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_listed)]
Share = Annotated[float, Field(ge=0, le=1)]
FactCount = Annotated[int, Field(ge=1, le=12)]
CounterexampleCount = Annotated[int, Field(ge=0, le=12)]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any], prefix: str = "") -> Self:
        """Check `values`. `prefix` is their place in the config, as in "suite."."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, problem["loc"]))
            # Pydantic adds list positions and the members of unions, which are no part of a key.
            key = next(
                (name for name, _ in flattened(values) if f"{key}.".startswith(f"{name}.")), key
            )
            if problem["type"] == "extra_forbidden":
                known = [prefix + name for name, _ in flattened(values) if name != key]
                raise unknown_setting(prefix + key, known) from None
            reason = problem["msg"].removeprefix("Value error, ").replace("Input", "it")
            given = "" if isinstance(problem["input"], dict) else f"={problem['input']}"
            raise UserError(f"Can't use {(prefix + key).rstrip('.')}{given}: {reason}.") from None


class OpenSettings(Settings):
    """A group that takes added keys, which go to the user's own class or to Lightning's."""

    model_config = ConfigDict(extra="allow")
    needs_target: ClassVar[bool] = True

    @property
    def own(self) -> dict[str, Any]:
        """The settings that we define."""
        return {key: getattr(self, key) for key in type(self).model_fields}

    @property
    def custom(self) -> dict[str, Any]:
        """The keys that the user added."""
        return dict(self.model_extra or {})

    @property
    def target(self) -> str | None:
        return self.custom.get("_target_")

    @model_validator(mode="after")
    def _refuse_typos(self) -> Self:
        """Refuse added keys that have no `_target_` to go to."""
        group = type(self).__name__.removesuffix("Settings").lower()
        if self.custom and self.needs_target and not self.target:
            raise unknown_setting(f"{group}.{min(self.custom)}", [f"{group}.{k}" for k in self.own])
        return self


class CorpusSettings(Settings):
    name: str | None
    path: str | None
    dialect: SourceDialect | None
    column: str | None = None

    @property
    def source(self) -> dict[str, Any]:
        """The arguments of `load_corpus`."""
        return {key: getattr(self, key) for key in CorpusSettings.model_fields}


class EpisodeDataSettings(CorpusSettings):
    sampler: Literal["reanalogy", "authors"] | None = None


class RewardSettings(Settings):
    group_size: Annotated[int, Field(ge=2, le=256)]  # rules sampled for each prompt
    top_k: Annotated[int, Field(ge=2)]
    fact_weight: Share  # of `novel_fact_score` in the reward; `rule_score` has the rest
    supervised_weight: Annotated[float, Field(ge=0)]  # of the next-token loss
    after_steps: Annotated[int, Field(gt=0)] | None = None  # of plain next-token training


def check_sampler(sampler: str, dialect: Dialect) -> None:
    if sampler != "reanalogy" and dialect != "python":
        raise UserError(
            f"The {sampler} sampler reads only Python's syntax; set data.dialect=python to use it."
        )


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield nested settings under the dotted names that overrides use."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def unknown_setting(key: str, known: list[str]) -> UserError:
    if key in known:
        return UserError(
            f"{key} doesn't apply to the presets chosen. Leave it out, or change them."
        )
    close = [name for name in known if name.endswith(f".{key}")]
    close += difflib.get_close_matches(key, known, n=1)
    hint = f"Did you mean {close[0]}?" if close else "--help lists them all."
    if key.endswith("._target_") or key.startswith(("scheduler.", "metrics.")):
        return UserError(f"{key} is a new key, so it needs a + before it.")
    if key.startswith(("trainer.", "callbacks.", "backbone.config.")):
        hint += " One that is Lightning's or transformers' own needs a + before it."
    return UserError(f"There is no setting {key}. {hint}")
