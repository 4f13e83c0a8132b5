import os

import pytest

from reanalogy.errors import UserError
from reanalogy.utils.workers import parallel_map


def test_a_worker_that_dies_is_an_error_and_not_a_hang(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1}, raising=False)
    with pytest.raises(UserError, match="was killed"), parallel_map(os._exit, [1] * 4) as results:
        list(results)
