"""The real models, against their own libraries' ways of running them."""

import pickle
import re

import cv2
import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from segment_anything import SamAutomaticMaskGenerator, sam_model_registry
from transformers import Sam2Model

from panosite.core.errors import UserError
from panosite.core.sphere import Lens
from panosite.inference.sam import fast
from panosite.inference.sam.checkpoint import CheckpointSam
from panosite.inference.sam.choices import DEFAULT_SAM
from panosite.inference.sam.loading import load_sam
from panosite.inference.sam.published import Schedule, generate_masks
from panosite.inference.sam.sharpen import sharpen

VIT_B = "facebook/sam-vit-base"
POINTS = np.array([[0.25, 0.5], [0.75, 0.5]])
BOXES = np.array([[150, 100, 350, 420]]) / [1024, 512, 1024, 512]

META_NAMES = [
    ("^vision_encoder.layers", "image_encoder.blocks"),
    ("^vision_encoder", "image_encoder"),
    ("patch_embed.projection", "patch_embed.proj"),
    *(
        (f"neck.{name}", f"neck.{k}")
        for k, name in enumerate(["conv1", "layer_norm1", "conv2", "layer_norm2"])
    ),
    *(
        (f"mask_embed.{name}", f"mask_downscaling.{k}")
        for name, k in [("conv1", 0), ("layer_norm1", 1), ("conv2", 3), ("layer_norm2", 4), ("conv3", 6)]
    ),
    *(
        (f"upscale_{name}", f"output_upscaling.{k}")
        for name, k in [("conv1", 0), ("layer_norm", 1), ("conv2", 3)]
    ),
    ("layer_norm", "norm"),
    (r"\.point_embed", ".point_embeddings"),
    (r"(mlps\.\d|prediction_head)\.layers\.0", r"\1.layers.1"),
    ("proj_in", "layers.0"),
    ("proj_out", "layers.2"),
    (".*positional_embedding", "prompt_encoder.pe_layer.positional_encoding_gaussian_matrix"),
]


def wall():
    """A door and a round window in a grey wall."""
    pixels = np.full((512, 1024, 3), 170, np.uint8)
    pixels[100:420, 150:350] = 120, 60, 20
    return cv2.circle(pixels, (768, 256), 110, (40, 90, 200), -1)


def iou(first, second):
    return float((first & second).sum() / (first | second).sum())


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    """The hub's ViT-B under the names that Meta's own file gives its tensors."""
    weights = {}
    for name, tensor in load_file(hf_hub_download(VIT_B, "model.safetensors")).items():
        for pattern, replacement in META_NAMES:
            name = re.sub(pattern, replacement, name)
        weights[name] = tensor
    path = tmp_path_factory.mktemp("sam") / "my weights.PTH"
    torch.save(weights, path)
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def sam():
    return load_sam()


def test_sam_2_gives_what_transformers_own_forward_gives():
    ours = load_sam(device="cpu", exact=True)
    encoding = ours.encode(wall())
    square = (cv2.resize(wall(), (1024, 1024)) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    model = Sam2Model.from_pretrained(DEFAULT_SAM)
    with torch.no_grad():
        whole = model(
            torch.tensor(square).float().permute(2, 0, 1)[None],
            torch.tensor(POINTS * 1024 - 0.5).float()[None, :, None],
            torch.tensor([[[1], [0]]]),
        )
        boxed = model(
            image_embeddings=whole.image_embeddings,
            input_boxes=torch.tensor(BOXES * 1024 - 0.5).float()[None],
        )
    pairs = (
        (ours.at_points(encoding, POINTS, np.array([True, False])), whole),
        (ours.in_boxes(encoding, BOXES), boxed),
    )
    for guesses, theirs in pairs:
        torch.testing.assert_close(guesses.logits, theirs.pred_masks[0], atol=0.02, rtol=0.01)
        torch.testing.assert_close(guesses.quality, theirs.iou_scores[0], atol=0.002, rtol=0)


def test_prompts_under_the_bar_are_left_out(sam):
    encoding = sam.encode(wall(), 256)
    every = sam.at_points(encoding, POINTS)
    best = every.quality.amax(1)
    some = sam.at_points(encoding, POINTS, bar=float(best.min()))
    torch.testing.assert_close(some.logits, every.logits[best > best.min()], atol=0.3, rtol=0.02)
    assert sam.at_points(encoding, POINTS, bar=2).logits.shape == (0, 3, 64, 64)


def test_a_checkpoint_and_the_hub_find_the_same_door_at_half_size(checkpoint):
    door = np.zeros((64, 128), bool)
    door[12:52, 19:44] = True
    for name in (checkpoint, VIT_B):
        model = load_sam(name)
        encoding = model.encode(wall(), 512)
        for guesses in (model.at_points(encoding, POINTS), model.in_boxes(encoding, BOXES)):
            assert iou(guesses.logits[0, guesses.quality[0].argmax()].cpu().numpy() > 0, door) > 0.9


def test_our_decoder_gives_what_segment_anythings_gives(checkpoint):
    theirs, ours = (
        model.at_points(model.encode(wall(), 256), POINTS)
        for model in (load_sam(name, "cpu", exact=True) for name in (checkpoint, VIT_B))
    )
    torch.testing.assert_close(ours.logits, theirs.logits, atol=0.15, rtol=0.01)
    torch.testing.assert_close(ours.quality, theirs.quality, atol=0.002, rtol=0)


def test_a_round_gives_the_masks_of_segment_anythings_generator(checkpoint, monkeypatch):
    with torch.device("meta"):
        model = sam_model_registry["vit_b"]()
    model.load_state_dict(torch.load(checkpoint), assign=True)
    model.pixel_mean, model.pixel_std = torch.zeros(3, 1, 1), torch.ones(3, 1, 1)
    ours = CheckpointSam(
        model.image_encoder, model.prompt_encoder, model.mask_decoder, torch.device("cpu"), torch.float32
    )
    # Both get the same encoding, since the generator is what is compared.
    features = load_sam(checkpoint, "cpu").encode(wall()).features[0].float()
    monkeypatch.setattr(ours, "_features", lambda square: (features,))
    monkeypatch.setattr(model.image_encoder, "forward", lambda square: features)
    parameters = {
        "points_per_side": 3,
        "stability_score_thresh": 0.9,
        "pred_iou_thresh": 0.85,
        "min_mask_region_area": 100,
    }

    theirs = SamAutomaticMaskGenerator(model, **parameters).generate(wall())
    masks, stabilities = generate_masks(ours, wall(), np.zeros((512, 1024), bool), Schedule(**parameters))

    assert len(masks) == len(theirs) >= 3
    for found in theirs:
        best = np.argmax([iou(mask, found["segmentation"]) for mask in masks])
        assert iou(masks[best], found["segmentation"]) > 0.98
        assert stabilities[best] == pytest.approx(found["stability_score"], abs=0.01)


@pytest.mark.parametrize("spread", [1, 256], ids=["blank", "noise"])
def test_the_fast_mode_ends_on_a_picture_of_nothing(sam, spread, monkeypatch):
    monkeypatch.setattr(fast, "FACE_SIDE", 256)
    pixels = np.random.default_rng(0).integers(0, spread, (64, 128, 3), np.uint8)
    target = np.repeat([[1], [2]], 32, axis=0).repeat(128, axis=1)
    (voted,) = sharpen(sam, pixels, Lens.panorama(64), [target])
    assert np.mean(voted == target) > 0.97


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "does not exist"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(b"PK\3\4 cut short"), "damaged"),
        (lambda path: torch.save({"model": {"a": torch.ones(1)}}, path), "For SAM 2"),
        (
            lambda path: torch.save({"image_encoder.pos_embed": torch.ones(1, 768)}, path),
            "not a checkpoint of SAM",
        ),
        (lambda path: torch.save([1], path), "not a checkpoint of SAM"),
        (lambda path: torch.save(Trap(path.with_name("ran")), path), "could run code"),
        (lambda path: path.write_bytes(pickle.dumps(Trap(path.with_name("ran")), 2)), "could run code"),
    ],
)
def test_a_bad_checkpoint_is_refused_and_never_run(tmp_path, write, message):
    write(tmp_path / "sam.pth")
    with pytest.raises(UserError, match=rf"sam\.pth.*{message}"):
        load_sam(tmp_path / "sam.pth")
    assert not (tmp_path / "ran").exists()


def test_a_folder_must_hold_all_of_a_sam_in_safetensors(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "dinov2"}')
    with pytest.raises(UserError, match="neither SAM nor SAM 2"):
        load_sam(tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "sam2"}')
    torch.save({}, tmp_path / "pytorch_model.bin")
    with pytest.raises(UserError, match="cannot be loaded"):
        load_sam(tmp_path)
    save_file({"no_memory_embedding": torch.zeros(1, 1, 256)}, tmp_path / "model.safetensors")
    with pytest.raises(UserError, match="lacks weights"):
        load_sam(tmp_path)
