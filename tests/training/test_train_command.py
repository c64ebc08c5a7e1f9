import json
import subprocess
import sys
import time
import tracemalloc
from dataclasses import replace

import pytest
import torch
from toy_sites import toy_dataset

from panosite.cli.main import main
from panosite.core.errors import UserError
from panosite.inference.detectors.card import DINOV2, WEIGHTS, ModelCard
from panosite.inference.detectors.loading import build_network
from panosite.inference.detectors.network import Network
from panosite.inference.detectors.weights import read_weights
from panosite.stats.scores import Scorer
from panosite.training import fit, validate
from panosite.training.corpus import read_corpus
from panosite.training.learner import Learner
from panosite.training.outcome import Outcome
from panosite.training.record import RUN, recorded
from panosite.training.validate import score

TINY = ["--start", "dinov2", "--size", "56", "--batch-size", "2"]


def run(out, data, *words):
    return main(["train", str(out), "--real", str(data), *TINY, *map(str, words)])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Two pictures to train on, so that an epoch is one step, and one each to validate and to test."""
    return toy_dataset(tmp_path_factory.mktemp("données du site"), 4, classes=("door", "window", "<b>x"))


@pytest.fixture
def validations(monkeypatch):
    """Scripts the mAP50 of each validation, and lists the class bias of each model that was validated."""

    def script(*means):
        remaining, seen = list(means), []

        def scripted(network, examples, layout):
            seen.append((network.model.class_embed.bias.detach().clone(), examples))
            return replace(Scorer().result(0), map50=remaining.pop(0))

        monkeypatch.setattr(fit, "score", scripted)
        return seen

    return script


def saved_bias(folder):
    return read_weights(folder / WEIGHTS)["model.class_embed.bias"]


def test_a_run_stops_early_and_keeps_the_model_that_was_best_on_panoramas(tmp_path, validations):
    both = toy_dataset(tmp_path / "flat", 4), toy_dataset(tmp_path / "round", 4, panorama=True)
    seen = validations(0.2, 0.5, 0.4)
    words = ["--real", both[1], "--held-back", 0.4, "--batch-size", 10, "--patience", 1]
    assert run(tmp_path / "out", both[0], *words) == 0
    validation = read_corpus(both, [], 0.4, 0).validation
    assert {example.is_panorama for example in validation} == {True, False}
    assert all(example.is_panorama for _, examples in seen for example in examples)
    assert [torch.equal(saved_bias(tmp_path / "out"), bias) for bias, _ in seen] == [False, True, False]


def test_a_sweep_keeps_its_winner_and_reports_the_gain_over_real_data(
    tmp_path, data, validations, capsys, browser_page
):
    seen, out = validations(0.6, 0.3, 0.1), tmp_path / "out"
    words = [
        "--synthetic",
        toy_dataset(tmp_path / "made", 2),
        "--epochs",
        1,
        "--sweep",
        1e-4,
        1e-3,
        "--compare-real-only",
    ]
    assert run(out, data, *words) == 0
    assert torch.equal(saved_bias(out), seen[0][0])
    alone = Outcome.read(out / "runs" / "real-only")
    assert (alone.learning_rate, alone.history.steps, alone.scored_on) == (1e-4, 2, "test")
    assert not torch.equal(seen[0][0], seen[2][0])
    table = capsys.readouterr().out
    assert [line.split()[0] for line in table.splitlines()[1:5]] == ["class", "door", "window", "mean"]
    browser_page.goto((out / "index.html").as_uri())
    assert "0.0001 (chosen)" in browser_page.inner_text("#sweep")
    assert "gain" in browser_page.inner_text("#classes")
    assert "<b>x" in browser_page.inner_text("#confusion")
    assert browser_page.locator(".loss polyline").count() == 4
    assert browser_page.locator("#worst img").count() == 2
    assert run(out, data, *words) == 0
    assert capsys.readouterr().out == table


def test_a_run_goes_on_after_a_crash_and_a_pause_but_only_as_itself(
    tmp_path, data, validations, capsys, monkeypatch
):
    out, words = tmp_path / "out", ["--epochs", 3]
    validations()
    with pytest.raises(IndexError):
        run(out, data, *words)
    before = read_weights(out / fit.CHECKPOINT)
    assert torch.equal(saved_bias(out), before["average/model.class_embed.bias"])
    assert run(out, data, "--epochs", 4) == run(out, toy_dataset(tmp_path / "other", 4), *words) == 1
    refusals = capsys.readouterr().err
    assert "--epochs was 3.0, not 4.0" in refusals
    assert "other data" in refusals

    def check_state(learner, *arguments):
        assert torch.equal(learner.network.model.class_embed.bias, before["network/model.class_embed.bias"])
        monkeypatch.undo()
        validations(0.1, 0.2)
        return learner.step(*arguments)

    monkeypatch.setattr(Learner, "step", check_state)
    assert run(out, data, *words, "--pause-after", 1e-9) == 0
    assert "Paused" in capsys.readouterr().err
    assert read_weights(out / fit.CHECKPOINT)["0/step"] == 2
    assert run(out, data, *words) == 0
    assert [point["epoch"] for point in Outcome.read(out).history.losses] == [1, 2, 3]
    assert not (out / fit.CHECKPOINT).exists()


def test_a_killed_run_goes_on_from_its_checkpoint(tmp_path, data, capsys):
    words = ["--real", str(data), *TINY, "--epochs", "4", "--optimiser", "muon"]
    with subprocess.Popen([sys.executable, "-m", "panosite", "train", tmp_path, *words]) as process:
        while not (tmp_path / fit.CHECKPOINT).exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert main(["train", str(tmp_path), *words]) == 0
    assert "Going on from step" in capsys.readouterr().err
    assert [point["epoch"] for point in Outcome.read(tmp_path).history.losses] == [1, 2, 3, 4]


def test_a_run_recorded_before_an_option_existed_had_its_default(tmp_path):
    record = {"options": {"seed": 3}, "start": "dinov2", "data": {}}
    (tmp_path / RUN).write_text(json.dumps(record))
    (tmp_path / WEIGHTS).touch()
    assert recorded(tmp_path, {"seed": 3, "optimiser": "adamw"}) == record
    with pytest.raises(UserError, match="--optimiser was adamw, not muon"):
        recorded(tmp_path, {"seed": 3, "optimiser": "muon"})


def test_two_processes_share_an_epoch(tmp_path, data):
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr",
        "127.0.0.1",
        "--nproc-per-node",
        "2",
    ]
    words = [
        "train",
        tmp_path,
        "--real",
        data,
        *TINY,
        "--batch-size",
        "1",
        "--epochs",
        "2",
        "--device",
        "cpu",
    ]
    done = subprocess.run(
        [*launch, "-m", "--", "panosite", *words], stdout=subprocess.PIPE, text=True, check=True
    )
    history = json.loads((tmp_path / "metrics.json").read_text())["history"]
    assert (history["steps"], len(history["validations"])) == (2, 2)
    assert done.stdout.count("Model:") == 1


def test_validation_memory_does_not_grow_with_the_set(tmp_path):
    network = build_network(
        ModelCard("rfdetr-seg-nano", 28, ("door", "window"), backbone=DINOV2)
    ).for_inference()
    network.model.class_embed.bias.fill_(3)
    examples, peaks = read_corpus([toy_dataset(tmp_path, 1, size=512)], [], 0, 0).real, []
    for count in (1, 2, 12):
        tracemalloc.start()
        score(network, examples * count, "fast")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 512 * 512  # Less than one more mask.


@pytest.mark.parametrize(("pictures", "expected"), [(15, 0.25), (14, 0.4)])
def test_the_threshold_parts_hits_from_false_alarms_given_enough_objects(
    data, monkeypatch, pictures, expected
):
    example = read_corpus([data], [], 0, 0).real[0]
    door, window = example.picture.instances
    found = (
        replace(door, score=0.9),
        replace(window, score=0.28),
        replace(door, class_name="window", score=0.22),
    )
    monkeypatch.setattr(validate, "predict", lambda *_: replace(example.picture, instances=found))
    network = Network(ModelCard("mask2former", 64, ("door", "window")))
    assert validate.best_threshold(network, [example] * pictures, "fast") == expected


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--arch", "mask2formr"], "Did you mean 'mask2former'"),
        (["--epochs", 0], "--epochs must be from 0.001"),
        (["--learning-rate", "nan"], "--learning-rate must be"),
        (["--sweep", 1e-4, 5], "must be from"),
        (["--sweep", 1e-4, 1e-5, "--held-back", 0], "no validation images"),
        (["--compare-real-only"], "needs both"),
        (["--size", 100], "multiple of 14"),
        (["--arch", "yolo11n-seg", "--start", "random", "--size", 64, "--frozen-blocks", 6], "no DINOv2"),
        (["--start", "nowhere"], "nowhere is not a model folder"),
        (["--device", "abacus"], "'abacus' cannot be used"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing_behind(tmp_path, data, capsys, words, message):
    assert run(tmp_path, data, *words) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_folder_that_holds_other_files_is_refused(data, capsys):
    assert run(data, data) == 1
    assert "already holds files" in capsys.readouterr().err
