import json
import shutil

import huggingface_hub
import numpy as np
import pytest
import torch

from panosite.core.errors import UserError
from panosite.inference.detectors import load_detector
from panosite.inference.detectors.card import CARD, DINOV2, WEIGHTS, ModelCard
from panosite.inference.detectors.loading import build_network, save_network
from panosite.inference.detectors.weights import dinov2_file, read_weights

CARDS = {
    "adapted": ModelCard("rfdetr-seg-small", 84, ("door", "Fenêtre"), backbone=DINOV2),
    "published": ModelCard("rfdetr-seg-small", 72, ("door", "Fenêtre")),
}


def views(size):
    return torch.randint(
        255, (2, size, size, 3), generator=torch.Generator().manual_seed(0), dtype=torch.uint8
    )


@pytest.fixture(scope="module", params=CARDS)
def saved(request, tmp_path_factory):
    """A model folder in which no trained tensor is as it began, and what its network gave before saving."""
    torch.manual_seed(0)
    network, folder = build_network(CARDS[request.param]).eval(), tmp_path_factory.mktemp("model")
    with torch.no_grad():
        for tensor in network.own_weights().values():
            tensor.copy_((tensor + 0.02 * torch.randn_like(tensor)).half())
        save_network(folder, network)
        return folder, network(views(network.card.size))


def test_a_loaded_model_gives_what_it_gave_before_saving(saved):
    folder, (scores, masks) = saved
    detector = load_detector(folder, "cpu")
    threshold = float(scores[1].amax(-1).sort().values[-6:-4].mean())
    found = detector.detect(views(detector.size).numpy(), threshold)[1]
    kept = scores[1].amax(-1) >= threshold
    assert detector.classes == ("door", "Fenêtre")
    assert found.class_scores.shape == (5, 2)
    np.testing.assert_allclose(found.class_scores, scores[1][kept], atol=1e-4)
    np.testing.assert_allclose(found.mask_logits, masks[1][kept], atol=1e-2)


def test_the_rfdetr_package_computes_the_same_from_the_same_folder(saved):
    folder, (scores, masks) = saved
    network = load_detector(folder, "cpu").network
    with torch.no_grad():
        theirs = network.as_rfdetr().model.model.eval()(network.standardise(views(network.card.size)))
    np.testing.assert_allclose(theirs["pred_logits"].sigmoid()[..., :-1], scores, atol=1e-4)
    in_box = masks != -8
    np.testing.assert_allclose(theirs["pred_masks"][in_box], masks[in_box], atol=1e-2)


@pytest.mark.parametrize("saved", ["adapted"], indirect=True)
class TestAnAdaptedFolder:
    def test_holds_under_40_mb(self, saved):
        assert (saved[0] / WEIGHTS).stat().st_size < 40e6
        assert not any("original" in name for name in read_weights(saved[0] / WEIGHTS))

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            ({"classes": ["door"]}, "does not fit"),
            ({"classes": ["door", "door"]}, "all different"),
            ({"size": 100}, "multiple of 14"),
            ({"size": 14 * 10**6}, "up to 2048"),
            ({"architecture": "rfdetr-seg-smal"}, "Did you mean 'rfdetr-seg-small'"),
            ({"backbone": "someone/else"}, "backbone must be"),
            ({"threshold": "0.4"}, "a number from 0 to 1, with no quotes"),
            ({"format_version": 2}, "Upgrade"),
        ],
    )
    def test_with_a_changed_card_is_refused(self, saved, tmp_path, change, message):
        shutil.copy(saved[0] / WEIGHTS, tmp_path)
        (tmp_path / CARD).write_text(json.dumps(json.loads((saved[0] / CARD).read_text()) | change))
        with pytest.raises(UserError, match=message):
            load_detector(tmp_path)

    def test_with_missing_or_damaged_weights_is_refused(self, saved, tmp_path):
        shutil.copy(saved[0] / CARD, tmp_path)
        with pytest.raises(UserError, match="has no weights"):
            load_detector(tmp_path)
        (tmp_path / WEIGHTS).write_bytes((saved[0] / WEIGHTS).read_bytes()[:99999])
        with pytest.raises(UserError, match="is damaged"):
            load_detector(tmp_path)


def test_without_a_network_the_message_says_what_to_download_and_where_to_put_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PANOSITE_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    place = tmp_path / "backbones" / "dinov2-small.safetensors"
    with pytest.raises(UserError, match=r"dinov2-small/resolve/main/model\.safetensors") as refusal:
        dinov2_file()
    assert str(place) in str(refusal.value)
    place.touch()
    assert dinov2_file() == place
