"""The dashboard's DINOv2 against plain transformers."""

from pathlib import Path

import numpy as np
import pytest
import torch
from painted_rooms import paint_room
from safetensors.torch import load, save
from transformers import (
    AutoImageProcessor,
    AutoModel,
    Dinov2Config,
    Dinov2ForImageClassification,
    Dinov2Model,
)

from panosite.core.errors import UserError
from panosite.stats.dashboard.dinov2 import Dinov2

SMALL = "facebook/dinov2-small"
TINY = {"hidden_size": 24, "num_attention_heads": 2, "num_hidden_layers": 2, "image_size": 70}


@pytest.fixture(scope="module")
def views():
    return [paint_room(seed)[0] for seed in range(3)]


@pytest.fixture(scope="module")
def plain(views):
    processor = AutoImageProcessor.from_pretrained(SMALL, do_resize=False, do_center_crop=False)
    pixels = processor(views, return_tensors="pt")
    return lambda name: AutoModel.from_pretrained(name)(**pixels).pooler_output.detach().numpy()


def save_tiny(folder, kind=Dinov2Model, shard="1GB", **config):
    torch.manual_seed(0)
    model = kind(Dinov2Config(**TINY, **config))
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    model.save_pretrained(folder, max_shard_size=shard)
    return str(folder)


def test_the_quick_model_agrees_with_plain_transformers(views, plain):
    expected = plain(SMALL)
    np.testing.assert_allclose(Dinov2(SMALL, exact=True).embed(views), expected, atol=0.02)
    assert np.linalg.norm(Dinov2(SMALL).embed(views) - expected) < 0.04 * np.linalg.norm(expected)


@pytest.mark.parametrize(
    "saved",
    [
        {"use_swiglu_ffn": True},
        {"qkv_bias": False, "patch_size": 16},
        {"kind": Dinov2ForImageClassification},
        {"shard": "20KB"},
    ],
)
def test_every_kind_of_checkpoint_gives_its_own_tokens(views, plain, tmp_path, saved):
    folder = save_tiny(tmp_path, **saved)
    np.testing.assert_allclose(Dinov2(folder, exact=True).embed(views), plain(folder), atol=1e-3)


def test_the_path_for_accelerators_agrees(views, plain, tmp_path, monkeypatch):
    folder = save_tiny(tmp_path)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cpu"))
    np.testing.assert_allclose(Dinov2(folder, exact=True).embed(views), plain(folder), atol=1e-3)


def test_missing_or_damaged_weights_are_refused(tmp_path):
    weights = tmp_path / "model.safetensors"
    save_tiny(tmp_path)
    weights.write_bytes(weights.read_bytes()[:5000])
    with pytest.raises(UserError, match="cannot be loaded"):
        Dinov2(str(tmp_path))
    weights.unlink()
    with pytest.raises(UserError, match="cannot be loaded"):
        Dinov2(str(tmp_path))


@pytest.mark.parametrize("accelerator", [None, torch.device("cpu")])
def test_a_checkpoint_that_lacks_a_tensor_is_refused(tmp_path, monkeypatch, accelerator):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: accelerator)
    weights = Path(save_tiny(tmp_path), "model.safetensors")
    kept = {name: tensor for name, tensor in load(weights.read_bytes()).items() if name != "layernorm.bias"}
    weights.write_bytes(save(kept))
    with pytest.raises(UserError, match=r"lacks 'layernorm\.bias'"):
        Dinov2(str(tmp_path))
