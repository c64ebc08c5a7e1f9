"""DINOv2 as an OpenVINO graph, laid out straight from a transformers checkpoint.

OpenVINO packs the weights once and fuses what lies between the matrix products, which then run at the
processor's peak. Tracing the transformers model would give the same graph, but importing and tracing it
take longer than a small comparison does.
"""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from ...core.compiled import Compiled, import_openvino

openvino = import_openvino()
ops = openvino.opset13

Node = Any
_MOST_STREAMS = 8  # Each needs its own buffers.


class CompiledDinov2:
    """Runs in bfloat16 where the processor has instructions for it, unless `exact`."""

    def __init__(self, folder: Path, side: int, exact: bool) -> None:
        halved = not exact and "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        graph, precision = _Checkpoint(folder).graph(side), "bf16" if halved else "f32"
        self._compiled = Compiled(graph, precision, torch.get_num_threads(), _MOST_STREAMS)

    def run(self, pixels: np.ndarray) -> np.ndarray:
        """Class tokens (views, width) of normalised pixels (views, 3, side, side)."""
        return np.stack(self._compiled.run(pixels, np.ndarray.flatten))


class _Checkpoint:
    """A model's settings and weights, and the layers that they make. Tokens are (1, count, width)."""

    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_bytes())
        self.weights = {
            name.removeprefix("dinov2."): weight.float()  # A classifier's checkpoint has the prefix.
            for shard in folder.glob("model*.safetensors")
            for name, weight in load_file(shard).items()
        }

    def graph(self, side: int) -> Any:
        pixels = ops.parameter([1, 3, side, side], np.float32)
        try:
            tokens, count = self._embedded(pixels, side), self.config["num_hidden_layers"]
            for number in range(count):
                tokens = self._block(tokens, f"encoder.layer.{number}", last=number == count - 1)
            outputs = [self._norm(tokens, "layernorm")]
            return openvino.Model(outputs, [pixels])
        except KeyError as error:
            raise ValueError(f"it lacks {error}") from error

    def _embedded(self, pixels: Node, side: int) -> Node:
        name, step = "embeddings.patch_embeddings.projection", [self.config["patch_size"]] * 2
        patches = ops.convolution(pixels, self._constant(f"{name}.weight"), step, [0, 0], [0, 0], [1, 1])
        tokens = ops.transpose(ops.reshape(patches, [0, 0, -1], True), [0, 2, 1])
        tokens = ops.add(tokens, self._constant(f"{name}.bias"))
        tokens = ops.concat([self._constant("embeddings.cls_token"), tokens], 1)
        positions = self.weights["embeddings.position_embeddings"]
        grid = positions[:, 1:].mT.unflatten(2, (math.isqrt(positions.shape[1] - 1), -1))
        grid = torch.nn.functional.interpolate(grid, side // step[0], mode="bicubic")
        return ops.add(tokens, torch.cat([positions[:, :1], grid.flatten(2).mT], 1).numpy())

    def _block(self, tokens: Node, name: str, last: bool) -> Node:
        asking = context = self._norm(tokens, f"{name}.norm1")
        if last:  # Only the class token is read.
            tokens, asking = ops.gather(tokens, [0], 1), ops.gather(asking, [0], 1)
        attended = self._attention(asking, context, f"{name}.attention")
        tokens = ops.add(tokens, ops.multiply(attended, self._constant(f"{name}.layer_scale1.lambda1")))
        mixed = self._perceptron(self._norm(tokens, f"{name}.norm2"), f"{name}.mlp")
        return ops.add(tokens, ops.multiply(mixed, self._constant(f"{name}.layer_scale2.lambda1")))

    def _attention(self, asking: Node, context: Node, name: str) -> Node:
        def heads(tokens: Node, part: str, biased: bool) -> Node:
            projected = self._linear(tokens, f"{name}.attention.{part}", biased)
            split = ops.reshape(projected, [0, 0, self.config["num_attention_heads"], -1], True)
            return ops.transpose(split, [0, 2, 1, 3])

        biased = self.config.get("qkv_bias", True)
        # The softmax ignores what all keys share. Without their bias the logits are smaller, and round less.
        attended = ops.scaled_dot_product_attention(
            heads(asking, "query", biased), heads(context, "key", False), heads(context, "value", biased)
        )
        joined = ops.reshape(ops.transpose(attended, [0, 2, 1, 3]), [0, 0, -1], True)
        return self._linear(joined, f"{name}.output.dense")

    def _perceptron(self, tokens: Node, name: str) -> Node:
        if self.config.get("use_swiglu_ffn"):
            gate, value = ops.split(self._linear(tokens, f"{name}.weights_in"), 2, 2).outputs()
            return self._linear(ops.multiply(ops.swish(gate), value), f"{name}.weights_out")
        return self._linear(ops.gelu(self._linear(tokens, f"{name}.fc1"), "erf"), f"{name}.fc2")

    def _linear(self, tokens: Node, name: str, biased: bool = True) -> Node:
        product = ops.matmul(tokens, self._constant(f"{name}.weight"), False, True)
        return ops.add(product, self._constant(f"{name}.bias")) if biased else product

    def _norm(self, tokens: Node, name: str) -> Node:
        normal = ops.mvn(tokens, [-1], True, self.config["layer_norm_eps"], "inside_sqrt")
        return ops.add(ops.multiply(normal, self._constant(f"{name}.weight")), self._constant(f"{name}.bias"))

    def _constant(self, name: str) -> Node:
        return ops.constant(self.weights[name].numpy(), shared_memory=True)
