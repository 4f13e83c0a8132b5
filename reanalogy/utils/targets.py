"""The user's own classes and functions, which a config names with `_target_`.

Only pass settings from the command line or the user's config here, and never stored ones:
loading a file must not import what it names.
"""

import pkgutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from reanalogy.errors import UserError

T = TypeVar("T")


def import_target(key: str, name: str) -> Any:
    """Import `name`, such as "mine.Net", which is the value of the setting `key`."""
    with building(key):
        return pkgutil.resolve_name(name)


def instantiate(key: str, config: Mapping[str, Any], kind: type[T], *args: Any, **kwargs: Any) -> T:
    """Call the `_target_` of `config` with its other keys, and with `args` and `kwargs`."""
    import hydra  # slow to import, and only some commands build objects

    if "_target_" not in config:
        raise UserError(f"{key} names no class. Add +{key}._target_=package.Class.")
    with building(key):
        built = hydra.utils.instantiate(config, _partial_=True, _convert_="all")(*args, **kwargs)
    if not isinstance(built, kind):
        raise UserError(f"{key}._target_ must name a subclass of {kind.__name__}.")
    return built


@contextmanager
def building(key: str) -> Iterator[None]:
    """Allow imports from the current folder, and report any error as a mistake in `key`."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        yield
    except Exception as error:
        cause = error.__cause__ or error  # Hydra wraps it
        reason = str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__
        raise UserError(f"Can't build {key}: {reason}. Check its name and arguments.") from error
