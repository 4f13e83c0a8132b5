"""Filling in report.html: one page that needs no network."""

import base64
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from reanalogy.reporting.browser import packed_samples
from reanalogy.reporting.groups import ModelInfo
from reanalogy.reporting.section import Section
from reanalogy.reporting.tables import Table, with_interval
from reanalogy.suites.runner import total_tokens
from reanalogy.utils.terminal import visible


def render_report(
    sections: Sequence[Section],
    tables: Mapping[str, Sequence[Table]],
    images: Mapping[str, bytes],
    models: Sequence[ModelInfo],
) -> str:
    """`tables` holds the `scores`, `differences` and `breakdowns`. `images` are SVG files."""
    about: dict[str, dict[str, None]] = {}
    for model in models:
        for key, value in model.about.items():
            about.setdefault(key, {})[value] = None
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reanalogy.reporting", ""),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(with_interval=with_interval)
    script = files("reanalogy.reporting").joinpath("browser.js").read_text("utf-8")
    return environment.get_template("report.html").render(
        **tables,
        images=[(name, base64.b64encode(svg).decode()) for name, svg in images.items()],
        pooled=any(section.is_pooled for section in sections),
        about={key: ", ".join(values) for key, values in about.items()},
        tokens=[row for section in sections for row in _token_rows(section)],
        samples=Markup(base64.b64encode(packed_samples(sections)).decode()),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _as_text(value: object) -> object:
    """Escape control characters, such as those that reverse text. Jinja escapes only markup."""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _token_rows(section: Section) -> Iterator[dict[str, Any]]:
    for label, records in section.samples.groupby("label", sort=False)["fields"]:
        n_prompts, totals = total_tokens(records)
        if n_prompts:
            tokens = {f"{kind} tokens": total for kind, total in totals.items()}
            yield {"model": label, "prompts": n_prompts, **tokens}
