"""A run can be trusted: it resumes exactly, keeps its last good checkpoint, and stays in step across processes."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

torch = pytest.importorskip("torch")

import drawn  # noqa: E402
from safetensors.torch import load_file  # noqa: E402

from manyfaces.training import loop, running  # noqa: E402
from manyfaces.training.recipes import portraits_paper, views_paper  # noqa: E402
from manyfaces.training.recipes.portraits_fast import FastPortraits  # noqa: E402

CHECKPOINT = "checkpoint.safetensors"


@pytest.fixture
def train(run, store, monkeypatch):
    """The train command, without the export at its end."""
    monkeypatch.setattr(running, "export", lambda *arguments: None)
    monkeypatch.setattr(portraits_paper, "CHANNELS", (8,) * 8)
    monkeypatch.setattr(portraits_paper, "VGG_WIDTH", 4)
    monkeypatch.setattr(views_paper, "WIDTH", 4)
    return lambda system, *options: run("train", system, store, "--recipe=debug", "--size=32", "--batch=4", *options)


def assert_same(a, b):
    torch.testing.assert_close(*(load_file(Path(run, CHECKPOINT)) for run in (a, b)), atol=0, rtol=0)


@pytest.mark.parametrize(
    "recipe",
    ["portraits", "views", "judge", "portraits --recipe=paper", "views --recipe=paper --patch=70"],
)
def test_a_paused_run_ends_exactly_as_an_unbroken_one(train, recipe):
    command = [*recipe.split(), "--images=40"]
    assert "finished" in train(*command, "-o", "whole").out
    for images in (8, 24):  # in the fast portrait recipe: during the warm-up, and after it
        assert (
            f"paused (the same command resumes) after {images} images"
            in train(*command, "-o", "broken", "--stop-after", images).out
        )
    train(*command, "-o", "broken")
    assert_same("whole", "broken")


def test_ctrl_c_and_kill_lose_nothing(run, store):
    command = ["train", "portraits", str(store), "--recipe=debug", "--images=240"]
    for stop, code in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        before = len(list(Path("broken/samples").glob("*.jpg")))
        process = subprocess.Popen([sys.executable, "-m", "manyfaces", *command, "-o", "broken", "--save-every=0"])
        while process.poll() is None and len(list(Path("broken/samples").glob("*.jpg"))) < before + 2:
            time.sleep(0.02)
        process.send_signal(stop)
        assert process.wait() == code
    assert run(*command, "-o", "broken").code == run(*command, "-o", "whole").code == 0
    assert_same("whole", "broken")
    assert Path("whole/model/weights.safetensors").read_bytes() == Path("broken/model/weights.safetensors").read_bytes()


def test_other_settings_or_data_are_refused(train, run, tmp_path):
    train("judge", "--images=16", "--stop-after=4", "-o", "run")
    before = Path("run", CHECKPOINT).read_bytes()
    assert "seed was 0, now 1" in train("judge", "--images=16", "--seed=1", "-o", "run").err
    other = drawn.store(tmp_path / "other", seed=1)
    assert (
        "data was"
        in run("train", "judge", other, "--recipe=debug", "--size=32", "--batch=4", "--images=16", "-o", "run").err
    )
    assert Path("run", CHECKPOINT).read_bytes() == before
    assert "holds other files" in train("judge", "-o", "other").err


def test_a_nan_or_a_full_disk_leaves_the_last_good_checkpoint(train, monkeypatch):
    command = ["portraits", "--images=24", "-o", "run"]
    train(*command, "--stop-after=4")
    good, step = Path("run", CHECKPOINT).read_bytes(), FastPortraits.step

    def poisoned(recipe, at, rng):
        losses = step(recipe, at, rng)
        recipe.net.const.data[0, 0] = torch.nan
        return losses

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    for target, name, fault, options, message in [
        (FastPortraits, "step", poisoned, ["--save-every=0"], "no longer finite"),
        (FastPortraits, "step", poisoned, [], "not a number"),
        (os, "fsync", full, [], "No space left"),
    ]:
        with monkeypatch.context() as patch:
            patch.setattr(target, name, fault)
            result = train(*command, *options)
        assert result.code == 1 and message in result.err
        assert Path("run", CHECKPOINT).read_bytes() == good and not list(Path("run").glob(".*"))
    assert "finished" in train(*command).out


def test_minutes_are_a_budget_too(train):
    assert "finished" in train("judge", "--minutes=0.005", "-o", "run").out


def test_a_slow_first_step_skips_no_part_of_a_schedule(train, monkeypatch):
    clock, shares, step = SimpleNamespace(now=0), [], FastPortraits.step

    def timed(recipe, at, rng):
        shares.append(at.done)
        clock.now += 5 if at.step else 40
        return step(recipe, at, rng)

    monkeypatch.setattr(FastPortraits, "step", timed)
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: clock.now))
    assert "finished" in train("portraits", "--minutes=1", "--save-every=30", "-o", "run").out
    assert shares == [0, 0, 0.25, 0.5, 0.75]


def test_a_run_warns_of_collapse_only_after_its_first_step(train, monkeypatch):
    monkeypatch.setattr(FastPortraits, "warnings", lambda *_: ["collapse"])
    options = "portraits", "--images=4", "--batch=2", "-o", "run"
    assert "collapse" not in train(*options, "--stop-after=2").err
    assert "collapse" in train(*options).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["cats"], "system must be one of"),
        (["views", "--images=5", "--minutes=1"], "not both"),
        (["portraits", "--patch=70"], "--patch does not apply"),
        (["views", "--recipe=paper", "--from=embedded"], "cannot fine-tune"),
        (["portraits", "--from=embedded"], "smaller than"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_anything_is_written(train, options, message):
    assert message in train(*options, "-o", "run").err
    assert not Path("run").exists()


REPLICA = """
import os, sys, torch
from manyfaces.cli import main
from manyfaces.training import checkpoint, loop
spend, save, rank = loop.spend, checkpoint.save, os.environ["RANK"]

def spend_and_dump(recipe, *rest):
    spend(recipe, *rest)
    torch.save({k: p.detach() for k, p in recipe.nets.named_parameters()}, f"replica{rank}.pt")

loop.spend = spend_and_dump
checkpoint.save = lambda *arguments: (open(f"wrote{rank}", "w").close(), save(*arguments))
main(sys.argv[1:])
"""


@pytest.mark.parametrize("system", ["portraits", "views"])
def test_two_processes_stay_identical_and_one_writes(train, store, system):
    Path("replica.py").write_text(REPLICA)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    loopback = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = ["replica.py", "train", system, store, "--recipe=debug", "--batch=4", "--images=96", "-o", "two"]
    subprocess.run(
        [*torchrun, *loopback, *command], check=True, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, timeout=600
    )
    torch.testing.assert_close(torch.load("replica0.pt"), torch.load("replica1.pt"), atol=0, rtol=0)
    assert [path.name for path in Path().glob("wrote*")] == ["wrote0"] and Path("two/model/card.json").exists()

    train(system, "--images=48", "-o", "one")  # the first process's batches alone
    alone, together = (load_file(Path(run, CHECKPOINT)) for run in ("one", "two"))
    assert not torch.equal(alone["generator/0/exp_avg"], together["generator/0/exp_avg"])
