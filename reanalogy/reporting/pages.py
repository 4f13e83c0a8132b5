"""Filling in the templates of reports: pages that need no network and run no script."""

from collections.abc import Callable, Mapping
from itertools import groupby
from typing import Any

import jinja2
from markupsafe import Markup

from reanalogy.terminal import visible


def render_page(
    template: str, filters: Mapping[str, Callable[..., Any]] | None = None, **values: Any
) -> str:
    """`template` names a file beside this one."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reanalogy.reporting", ""),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(filters or {}, stretches=_stretches)
    return environment.get_template(template).render(values)


def _as_text(value: object) -> object:
    """Escaping stops markup; this stops control characters, such as those that reverse text."""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _stretches(text: str) -> list[tuple[bool, str]]:
    """Printable and unprintable stretches, so that a newline looks unlike a backslash and an n."""
    return [(printable, "".join(chars)) for printable, chars in groupby(text, str.isprintable)]
