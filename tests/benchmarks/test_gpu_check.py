from functools import partial

import gpu_check
import pytest
import torch

from harness_plugins.miwae.models import TableMiwae

THERE = "cpu:0"  # the CPU under another name, so that a fault can be put on one side alone


class Faulty(TableMiwae):
    idle_on: tuple[str, ...] = ()
    wrong_on: tuple[str, ...] = ()

    def fit(self, train, ctx):
        with pytest.MonkeyPatch.context() as patch:
            if ctx.device in self.idle_on:
                patch.setattr(torch.optim.Adam, "step", lambda self: None)
            super().fit(train, ctx)

    def sample(self, table, draws, ctx):
        return super().sample(table, draws, ctx) + 0.1 * (ctx.device in self.wrong_on)


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ({}, "| ok"),
        ({"idle_on": (THERE,)}, "FAILED: it learns less than on the CPU"),
        ({"idle_on": (THERE, "cpu")}, "FAILED: it does not learn on the CPU"),
        ({"wrong_on": (THERE,)}, "FAILED: the same fit scores"),
    ],
)
def test_it_fails_if_a_training_step_does_nothing_or_an_answer_differs(fault, verdict, capsys):
    make = partial(Faulty, epochs=8, particles=3, proposals=20, **fault)
    check = partial(gpu_check.trains_alike, make, *gpu_check.cases_of("table"))
    assert gpu_check.report({"miwae": check}, THERE) == bool(fault)
    assert verdict in capsys.readouterr().out


def test_work_that_is_only_queued_counts_in_full_and_earlier_work_does_not(monkeypatch):
    clock, queued = [0], [100]
    monkeypatch.setattr(torch.cuda, "synchronize", lambda: clock.append(queued.pop()))
    monkeypatch.setattr(gpu_check.time, "perf_counter", lambda: sum(clock))
    found = gpu_check.seconds(lambda: queued.append(7), "cuda")
    monkeypatch.undo()
    assert found == 7
