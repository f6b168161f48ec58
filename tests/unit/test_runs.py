import gc
import json
import os
import shutil
import subprocess
import sys
import weakref

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from course import runs
from course.errors import CheckpointError, CourseError, NonFiniteError
from course.runs import checkpoints, training


class Accident:
    """Comes from outside, as Ctrl-C does, and so is no input to the training."""

    def __init__(self, step, error):
        self.step, self.error = step, error

    def __fingerprint__(self):
        return None

    def strike(self, step):
        if step == self.step:
            raise self.error


def random_walk(run, fail_at=None, error=KeyboardInterrupt, **config):
    """A stand-in for an agent: returns its training, its weights and the steps it really took."""
    weights, rng, taken = np.zeros(3), np.random.default_rng(0), 0
    state, accident = {"weights": weights, "rng": rng}, Accident(fail_at, error)
    with run.training("walk", 0, steps=10, state=state, config=config) as walk:
        while walk.running:
            accident.strike(walk.step)
            weights += rng.normal(size=3)
            taken += 1
            walk.advance(1, size=weights.sum())
    return walk, weights, taken


def reopen(run):
    return runs.start(run.lesson, run.budget, run.seed, run.folder)


def test_results_hold_the_runs_own_numbers(run):
    walk, *_ = random_walk(run)
    run.finish({"score": np.float32(0.5)}, {"speed": 3})
    assert json.loads((run.folder / "results.json").read_text()) == {
        **{"format": 1, "lesson": "test", "budget": "lesson", "seed": 0, "env_steps": 10},
        **{"train_seconds": walk.seconds, "scores": {"score": 0.5}, "timings": {"speed": 3}},
    }
    with pytest.raises(CourseError, match="'score' is nan"):
        run.finish({"score": float("nan")})


@pytest.mark.parametrize("error", [KeyboardInterrupt, RuntimeError])
def test_a_stopped_training_resumes_where_it_was(run, tmp_path, monkeypatch, error):
    whole, expected, _ = random_walk(runs.start("test", "lesson", 0, tmp_path / "whole"))
    if error is RuntimeError:  # only a periodic checkpoint survives a crash
        monkeypatch.setattr(training, "CHECKPOINT_SECONDS", -1)
    with pytest.raises(error):
        random_walk(run, fail_at=4, error=error)
    walk, weights, taken = random_walk(reopen(run))
    assert taken == 6
    np.testing.assert_array_equal(weights, expected)
    assert walk.history["size"].tolist() == whole.history["size"].tolist()


def test_a_finished_training_is_restored_and_skipped(run):
    first, expected, _ = random_walk(run)
    walk, weights, taken = random_walk(reopen(run))
    assert (taken, walk.seconds) == (0, first.seconds)
    np.testing.assert_array_equal(weights, expected)


def test_running_a_cell_again_resumes_if_stopped_and_trains_afresh_if_finished(run):
    with pytest.raises(KeyboardInterrupt):
        random_walk(run, fail_at=4)
    assert random_walk(run)[2] == 6
    again, _, taken = random_walk(run)
    assert (taken, again.folder) == (10, run.folder / "walk.2" / "0")


def test_changed_parameters_and_hyperparameters_are_refused(tmp_path):
    run = runs.start("test", "lesson", 0, tmp_path, fee=0.1, sizes=(1, 2))
    random_walk(run, gamma=0.9)
    with pytest.raises(CourseError, match=r"fee was 0\.1 and is now 0\.2"):
        runs.start("test", "lesson", 0, tmp_path, fee=0.2, sizes=(1, 2))
    same = runs.start("test", "lesson", 0, tmp_path, fee=0.1, sizes=(1, 2), added_later=1)
    with pytest.raises(CourseError, match=r"gamma was 0\.9"):
        random_walk(same, gamma=0.5)


def test_a_run_takes_no_folder_that_is_not_its_own(run, tmp_path, monkeypatch):
    with pytest.raises(CourseError, match="other files"):
        runs.start("test", "lesson", 0, tmp_path)
    code = "import sys; from course import runs; runs.start('test', 'lesson', 0, sys.argv[1])"
    second = subprocess.run([sys.executable, "-c", code, run.folder], capture_output=True)
    assert b"in use by another run" in second.stderr
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    folders = {runs.start("test", "smoke", 0).folder for _ in range(3)}
    assert folders == set((tmp_path / "runs").iterdir()) and len(folders) == 3


@pytest.mark.parametrize(("budget", "seed"), [("quick", 0), ("full", -1), ("full", 1.5)])
def test_a_bad_budget_or_seed_is_refused(tmp_path, budget, seed):
    with pytest.raises(CourseError, match="it must be"):
        runs.start("test", budget, seed, tmp_path)


def test_a_nan_loss_stops_training_and_keeps_the_last_good_checkpoint(run):
    weights = np.ones(2)
    walk = run.training("nan", 0, steps=9, state={"weights": weights})
    with pytest.raises(NonFiniteError, match="value_loss is nan at step 2"), walk:
        walk.advance(1, value_loss=1.0)
        walk.save()
        weights[:] = np.nan
        walk.advance(1, value_loss=np.nan)
    with pytest.raises(NonFiniteError):
        walk.save()
    assert checkpoints.load(walk.folder / "latest.npz")[0]["weights"].tolist() == [1, 1]


def test_a_pause_is_off_the_clock(run):
    with run.training("pause", 0, steps=1) as walk:
        with walk.paused():
            frozen = walk.seconds
            sum(range(10_000))
            assert walk.seconds == frozen
        assert walk.seconds > frozen


def test_metrics_reach_tensorboard(run):
    walk, weights, _ = random_walk(run)
    last = EventAccumulator(str(walk.folder)).Reload().Scalars("size")[-1]
    assert (last.step, last.value) == (10, pytest.approx(weights.sum()))


@pytest.mark.parametrize("damage", ["cut", "empty", "text", "flipped", "pickle"])
def test_a_damaged_checkpoint_is_named_and_left_alone(tmp_path, damage):
    path = tmp_path / "latest.npz"
    checkpoints.save(path, {"weights": np.arange(1000.0)})
    whole = path.read_bytes()
    flipped = whole[:2000] + b"\xff" * 8 + whole[2008:]
    path.write_bytes({"cut": whole[:500], "text": b"hi", "flipped": flipped}.get(damage, b""))
    if damage == "pickle":
        np.savez(path, weights=np.array([{}], dtype=object))
    before = path.read_bytes()
    with pytest.raises(CheckpointError, match="damaged"):
        checkpoints.restore(path, {"weights": np.zeros(1000)})
    assert path.read_bytes() == before


def test_a_mismatched_or_newer_checkpoint_changes_nothing(tmp_path, monkeypatch):
    path, first = tmp_path / "latest.npz", np.zeros(2)
    checkpoints.save(path, [np.ones(2), np.ones(3)])
    with pytest.raises(CheckpointError, match=r"has shape \(3,\)"):
        checkpoints.restore(path, [first, np.zeros(4)])
    assert not first.any()
    monkeypatch.setattr(checkpoints, "FORMAT", 0)
    with pytest.raises(CheckpointError, match="has format 1"):
        checkpoints.load(path)


def test_a_failed_write_leaves_the_old_checkpoint(tmp_path, monkeypatch):
    def disk_full(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    checkpoints.save(tmp_path / "latest.npz", [np.ones(2)], {"step": 1})
    monkeypatch.setattr(np, "savez", disk_full)
    with pytest.raises(OSError, match="No space"):
        checkpoints.save(tmp_path / "latest.npz", [np.zeros(2)], {"step": 2})
    assert checkpoints.load(tmp_path / "latest.npz")[1] == {"step": 1}
    assert [path.name for path in tmp_path.iterdir()] == ["latest.npz"]


def test_a_script_that_was_interrupted_goes_on_without_redoing_its_first_training(run):
    def both(fail_at):
        with run.training("first", 0, steps=1) as first:
            redone = first.running
            first.advance(int(redone))
        return redone, random_walk(run, fail_at)[2]

    with pytest.raises(KeyboardInterrupt):
        both(fail_at=4)
    assert both(fail_at=None) == (False, 6)
    assert run.finish({})["env_steps"] == 11


def test_trainings_that_share_a_name_each_get_their_own_checkpoint_back(run):
    def folders(run):
        return [random_walk(run, gamma=gamma)[0].folder.parent.name for gamma in (0.9, 0.5, 0.9)]

    assert folders(run) == folders(reopen(run)) == ["walk", "walk.2", "walk.3"]


def test_a_run_that_never_trained_gives_way_to_corrected_parameters(tmp_path):
    runs.start("test", "lesson", 0, tmp_path, data_dir="tpyo")
    random_walk(runs.start("test", "lesson", 0, tmp_path, data_dir="typo"))
    with pytest.raises(CourseError, match="data_dir was 'typo'"):
        runs.start("test", "lesson", 0, tmp_path, data_dir="tpyo")


def test_latest_is_the_run_of_this_lesson_budget_and_seed_that_trained_last(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = [runs.start(*each) for each in [("a", "lesson", 0)] * 2 + [("a", "smoke", 0)]]
    for run, moment in zip(made, (200, 100, 300), strict=True):
        os.utime(random_walk(run)[0].folder / "latest.npz", (moment, moment))
    runs.start("a", "lesson", 0)  # newer, but it has trained nothing
    assert runs.start("a", "lesson", 0, "latest").folder == made[0].folder
    assert runs.start("b", "lesson", 0, "latest").folder.name.startswith("b-")


def test_a_checkpoint_writes_only_the_new_rows_of_the_history(run):
    written = []
    with run.training("long", 0, steps=10**6) as long:
        for rows in (10, 20_000, 10):
            before = sum(path.stat().st_size for path in long.folder.glob("history*"))
            for _ in range(rows):
                long.advance(1, loss=0.5)
            long.save()
            files = long.folder / "history.jsonl", long.folder / "latest.npz"
            written.append(sum(path.stat().st_size for path in files) - before)
    assert written[2] < 1.2 * written[0]
    assert checkpoints.load(files[1])[1]["history"] == long.history.to_dict("records")


def test_each_checkpoint_keeps_its_own_history_through_a_rewind_and_a_torn_write(run):
    def losses(name):
        return [row["loss"] for row in checkpoints.load(walk.folder / name)[1]["history"]]

    with run.training("walk", 0, steps=9) as walk:
        walk.advance(1, loss=1)
        walk.save("best")
        walk.log(loss=2)
        walk.advance(1, loss=3)
        walk.save("other")
        with (walk.folder / "history.jsonl").open("a") as file:
            file.write('{"previous": 0, "fir')
        walk.restore("best", rewind=True)
        walk.advance(1, loss=4)
    assert [losses(name) for name in ("best.npz", "other.npz", "latest.npz")] == [
        [1],
        [2, 3],
        [1, 4],
    ]


def test_a_checkpoint_copied_alone_keeps_its_weights_and_a_damaged_history_is_named(run, tmp_path):
    walk, weights, _ = random_walk(run)
    with pytest.warns(UserWarning, match="history.jsonl is missing"):
        arrays, _ = checkpoints.load(shutil.copy(walk.folder / "latest.npz", tmp_path))
    np.testing.assert_array_equal(arrays["weights"], weights)
    (walk.folder / "history.jsonl").write_text("")
    with pytest.raises(CheckpointError, match=r"history\.jsonl is damaged"):
        checkpoints.load(walk.folder / "latest.npz")


def climb(run, height):
    """Stops once it has climbed `height`, which is luck and so no input. Gives the training."""
    luck, position = Accident(height, None), np.zeros(1)
    with run.training("climb", 0, steps=4, state={"at": position}, capped=True) as climbing:
        while climbing.running:
            position += 1
            climbing.advance(1)
            if position[0] == luck.step:
                climbing.stop()
    return climbing, position


@pytest.mark.parametrize("restarts", [False, True])
def test_a_training_that_met_its_cap_says_so_and_goes_on_when_run_again(tmp_path, capsys, restarts):
    run, seen = runs.start("test", "lesson", 0, tmp_path), []
    for _ in range(3):
        run = runs.start("test", "lesson", 0, tmp_path) if restarts else run
        climbing, position = climb(run, height=10)
        run._end_cell(succeeded=True)
        seen.append((climbing.step, position[0], "met its cap" in capsys.readouterr().out))
    assert seen == [(4, 4, True), (8, 8, True), (10, 10, False)]
    assert climb(runs.start("test", "lesson", 0, tmp_path), height=10)[0].step == 10


def test_a_training_is_repeated_if_the_one_that_it_started_from_has_gone_on(tmp_path):
    def scores():
        run = runs.start("test", "lesson", 0, tmp_path)
        _, position = climb(run, height=6)
        with run.training("later", 0, steps=1) as later:
            while later.running:
                later.advance(1, score=position[0])
        return later.folder.parent.name, later.history["score"][0]

    assert [scores(), scores(), scores()] == [("later", 4), ("later.2", 6), ("later.2", 6)]


def test_a_run_does_not_keep_a_finished_trainings_state_alive(run):
    weights = weakref.ref(random_walk(run)[1])
    gc.collect()
    assert weights() is None
    assert run.finish({})["env_steps"] == 10
