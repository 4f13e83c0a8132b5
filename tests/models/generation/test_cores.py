from types import SimpleNamespace

import pytest

from reanalogy.models.generation import cores


@pytest.fixture
def machine(monkeypatch):
    """Eight threads, and clocks that move only in `run`."""
    state = SimpleNamespace(wall=0.0, cpu=0.0, threads=8)
    clocks = SimpleNamespace(perf_counter=lambda: state.wall, process_time=lambda: state.cpu)
    monkeypatch.setattr(cores, "time", clocks)
    monkeypatch.setattr(cores.torch, "get_num_threads", lambda: state.threads)
    monkeypatch.setattr(cores.torch, "set_num_threads", lambda n: setattr(state, "threads", n))

    def run(adjust, steps, free_cores):
        seen = []
        for _ in range(steps):
            state.wall += 0.25
            state.cpu += 0.25 * min(free_cores, state.threads)
            adjust()
            seen.append(state.threads)
        return seen

    state.run = run
    return state


def test_threads_follow_the_free_cores_and_are_restored(machine):
    budget = cores.ThreadBudget()
    with budget.applied() as adjust:
        assert machine.run(adjust, 3, free_cores=8) == [8] * 3
        assert machine.run(adjust, 3, free_cores=2.5) == [2] * 3
        assert machine.run(adjust, 20, free_cores=0.2) == [1] * 20
    assert machine.threads == 8
    with budget.applied() as adjust:
        assert machine.threads == 1
        assert machine.run(adjust, 13, free_cores=64) == [1] * 8 + [2, 4, 8, 8, 8]
