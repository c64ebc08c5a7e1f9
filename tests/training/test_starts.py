from argparse import Namespace

import pytest
import torch

from panosite.core.errors import UserError
from panosite.core.files import cache_folder
from panosite.inference.detectors.card import DINOV2, ModelCard
from panosite.inference.detectors.loading import build_network, save_network
from panosite.training import coco_weights
from panosite.training.options import Options
from panosite.training.start import choose_start


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PANOSITE_CACHE", str(tmp_path))
    return cache_folder("coco")


def assert_taken_over(network, theirs, but):
    differing = [
        name for name, tensor in network.own_weights().items() if not torch.equal(tensor, theirs[name])
    ]
    assert [name for name in differing if not any(part in name for part in but)] == []


def test_a_start_from_a_folder_matches_classes_by_name(tmp_path):
    old = build_network(ModelCard("rfdetr-seg-nano", 56, ("wall_column", "door", "lift"), backbone=DINOV2))
    old.model.class_embed.bias.data = torch.tensor([1.0, 2, 6, 9])
    save_network(tmp_path, old)
    new = choose_start(Options(start=str(tmp_path), size=70), ("door", "pipe", "Wall Column")).network(0)
    assert (new.card.architecture, new.card.size) == ("rfdetr-seg-nano", 70)
    assert new.model.class_embed.bias.tolist() == [2, 3, 1, 9]
    with pytest.raises(UserError, match="is rfdetr-seg-nano, not mask2former"):
        choose_start(Options(start=str(tmp_path), arch="mask2former"), ("door",))


def test_rf_detr_starts_from_a_checkpoint_in_the_published_form(own_cache):
    from rfdetr.config import RFDETRSegNanoConfig
    from rfdetr.models.lwdetr import build_model_from_config

    published = build_model_from_config(RFDETRSegNanoConfig(device="cpu"))
    torch.save({"model": published.state_dict(), "args": Namespace(lr=1)}, own_cache / "rf-detr-seg-nano.pt")
    network = choose_start(Options(arch="rfdetr-seg-nano"), ("door",)).network(0)
    assert (network.card.start, network.card.size, network.card.backbone) == ("COCO weights", 312, None)
    assert_taken_over(
        network,
        published.state_dict(prefix="model."),
        but=("class_embed", "query_feat", "refpoint_embed", "position_embed"),
    )
    assert torch.equal(network.model.query_feat.weight, published.query_feat.weight[:100])


def test_mask2former_starts_from_a_checkpoint_in_the_published_form(tmp_path, monkeypatch):
    from transformers import Mask2FormerConfig, Mask2FormerForUniversalSegmentation

    published = Mask2FormerForUniversalSegmentation(Mask2FormerConfig(num_labels=80))
    published.save_pretrained(tmp_path)
    monkeypatch.setattr(coco_weights, "MASK2FORMER", tmp_path)
    network = choose_start(Options(arch="mask2former", start="coco"), ("door",)).network(0)
    assert_taken_over(network, published.state_dict(prefix="model."), but=("class_predictor",))
    assert torch.equal(network.model.class_predictor.weight[1], published.class_predictor.weight[80])


def test_yolo_starts_from_a_checkpoint_in_the_published_form_without_telemetry(own_cache):
    from panosite.inference.detectors.yolo import ultralytics

    try:
        published = ultralytics("nn.tasks").SegmentationModel("yolo11n-seg.yaml", verbose=False).half()
    except ModuleNotFoundError:
        pytest.skip("needs the yolo extra")
    torch.save({"model": published}, own_cache / "yolo11n-seg.pt")
    network = choose_start(Options(arch="yolo11n-seg", start="coco"), ("door",)).network(0)
    assert_taken_over(network, published.float().state_dict(prefix="model."), but=("23.cv3",))
    assert not ultralytics("utils").ONLINE


def test_without_coco_weights_a_run_says_so_and_starts_from_dinov2(own_cache, monkeypatch, capsys):
    def unreachable(**_):
        raise ConnectionError

    monkeypatch.setattr("rfdetr.assets.model_weights._download_file", unreachable)
    card = choose_start(Options(), ("door",)).card
    assert (card.backbone, card.size) == (DINOV2, 448)
    assert "COCO weights of rfdetr-seg-small could not be fetched" in capsys.readouterr().err
    with pytest.raises(UserError, match="could not be fetched"):
        choose_start(Options(start="coco"), ("door",))
