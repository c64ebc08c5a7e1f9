"""SAM's mask decoder, with the same weights and results as in transformers, in a cheaper order.

The library projects thousands of the picture's cells for every prompt. A prompt has only about eight tokens,
so here the projections are moved to the tokens' side of each product.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def decode(
    decoder: Any, features: tuple[Tensor, ...], positions: Tensor, prompts: Tensor, bar: float
) -> tuple[Tensor, Tensor]:
    """Logits (N, 3, h, w) and quality (N, 3) of those `prompts` (N, tokens, 256) that have one over `bar`.

    `features` and `positions` are (1, channels, h, w). SAM 2 has two finer features before the coarse one.
    """
    *fine, coarse = features
    asked = [decoder.iou_token.weight, decoder.mask_tokens.weight]
    first = len(extra := [decoder.obj_score_token.weight] if fine else [])
    tokens = torch.cat([torch.cat(extra + asked).expand(len(prompts), -1, -1), prompts], 1)
    tokens, cells = _exchange(decoder.transformer, tokens, _cells(coarse), _cells(positions))
    quality = decoder.iou_prediction_head(tokens[:, first])[:, 1:].float()
    if not (wanted := quality.amax(1) > bar).all():
        tokens, cells, quality = tokens[wanted], cells[wanted], quality[wanted]

    # Each cell becomes 2 × 2 and then 4 × 4 pixels, which stay in the order of their making until the end.
    side = coarse.shape[-1]
    middle = _doubled(decoder.upscale_conv1, cells)
    if fine:
        middle += _cells(fine[1]).view(side, 2, side, 2, -1).transpose(1, 2).flatten(0, 3)
    norm = decoder.upscale_layer_norm
    middle = functional.layer_norm(middle, norm.normalized_shape, norm.weight, norm.bias, norm.eps)
    pixels = _doubled(decoder.upscale_conv2, functional.gelu(middle))
    if fine:
        pixels += _cells(fine[0]).view(side, 2, 2, side, 2, 2, -1).permute(0, 3, 1, 4, 2, 5, 6).flatten(0, 5)
    readers = [decoder.output_hypernetworks_mlps[k](tokens[:, first + 1 + k]) for k in (1, 2, 3)]
    logits = (torch.stack(readers, 1) @ functional.gelu(pixels).mT).unflatten(2, (side, side, 2, 2, 2, 2))
    return logits.permute(0, 1, 2, 4, 6, 3, 5, 7).reshape(len(logits), 3, 4 * side, 4 * side), quality


def _cells(feature: Tensor) -> Tensor:
    return feature.flatten(2).mT.contiguous()


def _doubled(layer: Any, cells: Tensor) -> Tensor:
    """A transposed convolution of size and stride 2, from (N, L, C) to (N, 4 L, fewer)."""
    wide = functional.linear(cells, layer.weight.permute(2, 3, 1, 0).flatten(0, 2), layer.bias.repeat(4))
    return wide.view(len(cells), 4 * cells.shape[1], layer.out_channels)


def _exchange(transformer: Any, prompts: Tensor, cells: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
    """The two-way transformer. The cells (1, L, C) are shared by all prompts until they first hear them."""
    tokens = prompts
    for layer in transformer.layers:
        if layer.skip_first_layer_pe:
            tokens = layer.self_attn(*[tokens[None]] * 3)[0][0]
        else:
            asking = (tokens + prompts)[None]
            tokens = tokens + layer.self_attn(asking, asking, tokens[None])[0][0]
        tokens, placed = layer.layer_norm1(tokens), cells + positions
        tokens = layer.layer_norm2(
            tokens + _read_cells(layer.cross_attn_token_to_image, tokens + prompts, placed, cells)
        )
        tokens = layer.layer_norm3(tokens + layer.mlp(tokens))
        heard = _read_tokens(layer.cross_attn_image_to_token, placed, tokens + prompts, tokens)
        cells = layer.layer_norm4(heard.add_(cells))
    last = _read_cells(transformer.final_attn_token_to_image, tokens + prompts, cells + positions, cells)
    return transformer.layer_norm_final_attn(tokens + last), cells


def _read_cells(attention: Any, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Tokens attend to cells. The keys' bias adds the same to every score, so it drops out."""
    heads = attention.num_attention_heads
    asked = attention.q_proj(queries).unflatten(2, (heads, -1)) * attention.scaling
    asked = torch.einsum("nthd,hdc->nthc", asked, attention.k_proj.weight.unflatten(0, (heads, -1)))
    read = (asked.reshape(len(keys), -1, keys.shape[2]) @ keys.mT).softmax(2) @ values
    weights = attention.v_proj.weight.unflatten(0, (heads, -1))
    read = torch.einsum("nthc,hdc->nthd", read.view(asked.shape), weights)
    return _output(attention)(read.flatten(2) + attention.v_proj.bias)


def _read_tokens(attention: Any, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Cells attend to tokens. Each head's shares sum to one, so each carries a part of the output's bias."""
    heads, output = attention.num_attention_heads, _output(attention)
    offered = attention.k_proj(keys).unflatten(2, (heads, -1)) * attention.scaling
    weights = torch.einsum("nthd,hdc->nthc", offered, attention.q_proj.weight.unflatten(0, (heads, -1)))
    bias = (offered * attention.q_proj.bias.view(heads, -1)).sum(3, keepdim=True)
    scores = weights.reshape(len(queries), -1, queries.shape[2]) @ queries.mT
    shares = scores.view(*bias.shape[:3], -1).add_(bias).softmax(1)
    told = attention.v_proj(values).unflatten(2, (heads, -1))
    told = torch.einsum("nthd,chd->nthc", told, output.weight.unflatten(1, (heads, -1))) + output.bias / heads
    return shares.flatten(1, 2).mT @ told.flatten(1, 2)


def _output(attention: Any) -> Any:
    return attention.o_proj if hasattr(attention, "o_proj") else attention.out_proj
