"""SigLIP's two towers, made faster by 8-bit products and by merging tokens. They take the library's own weights."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from training.encoders.int8 import Int8Linear
from training.encoders.token_merging import Schedule, merge

# A photo's patches must first be read apart, and merging them in the last layers saves little.
PHOTO_MERGING = Schedule(first=3, span=5 / 12, kept=0.53)
# The first layer copies a text's words into its padding, so the padding cannot be cut. The words' own tokens can.
TEXT_MERGING = Schedule(first=1, span=5 / 12, kept=0.45)
AFTER_GELU = 16  # The zero point for values that are never below -0.17
SAMPLED_QUERIES = 48  # About so many tell how much attention a token gets.


class ExactGelu(nn.Module):
    """In place. It is within 0.0005 of SigLIP's approximation, which torch computes four times as slowly."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.aten.gelu_(x)


class Block(nn.Module):
    """A layer of either tower, in its two halves. Both add to their input in place."""

    def __init__(self, layer: Any, int8: bool) -> None:
        super().__init__()
        attention, mlp = layer.self_attn, layer.mlp
        self.heads, self.norm1, self.norm2 = attention.num_heads, layer.layer_norm1, layer.layer_norm2
        self.qkv: nn.Module = _joined(attention.q_proj, attention.k_proj, attention.v_proj)
        self.out, self.mlp = attention.out_proj, mlp
        if int8:
            self.qkv, self.out = Int8Linear(self.qkv), Int8Linear(self.out)
            mlp.fc1, mlp.fc2 = Int8Linear(mlp.fc1), Int8Linear(mlp.fc2, AFTER_GELU)
            if mlp.config.hidden_act == "gelu_pytorch_tanh":
                mlp.activation_fn = ExactGelu()

    def attend(self, x: Tensor, sizes: Tensor, merges: int, spared: int = 0) -> tuple[Tensor, Tensor]:
        """Attention, in which a token counts as often as its size; then merging, but not of the last `spared`."""
        q, k, v = self.qkv(self.norm1(x)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        bias = sizes.log()[:, None, None].to(q.dtype)
        x += self.out(scaled_dot_product_attention(q, k, v, bias).transpose(1, 2).flatten(2))
        if not merges:
            return x, sizes
        length = x.shape[1]
        queries = q[:, :, :: max(1, length // SAMPLED_QUERIES)] * q.shape[-1] ** -0.5
        attention = (queries @ k.mT + bias).softmax(dim=-1, dtype=torch.float32).mean(dim=(1, 2))
        keys, end = k.transpose(1, 2).flatten(2), length - spared
        with torch.autocast(x.device.type, enabled=False):  # 16 bits cannot tell small distances apart.
            merged, new_sizes = merge(x[:, :end], sizes[:, :end], keys[:, :end], attention[:, :end], merges)
        return torch.cat([merged, x[:, end:]], dim=1), torch.cat([new_sizes, sizes[:, end:]], dim=1)

    def feed_forward(self, x: Tensor) -> Tensor:
        return x.add_(self.mlp(self.norm2(x)))


class _Tower(nn.Module):
    def __init__(self, tower: Any, int8: bool, schedule: Schedule | None) -> None:
        super().__init__()
        self.blocks: Any = nn.ModuleList(Block(layer, int8) for layer in tower.encoder.layers)
        del tower.encoder
        self.tower, self.schedule = tower, schedule

    def merges(self, tokens: int) -> list[int]:
        return self.schedule.counts(tokens, len(self.blocks)) if self.schedule else [0] * len(self.blocks)


class FastPhotoTower(_Tower):
    def __init__(self, tower: Any, int8: bool, merge_tokens: bool) -> None:
        super().__init__(tower, int8, PHOTO_MERGING if merge_tokens else None)

    def forward(self, pixels: Tensor) -> Tensor:
        # One by one, as a batch's size changes a convolution's last bits, which rounding to 8 bits would magnify.
        parts = pixels.split(1) if pixels.is_cpu else [pixels]
        x = torch.cat([self.tower.embeddings(part, interpolate_pos_encoding=True) for part in parts])
        sizes = x.new_ones(x.shape[:2])
        for block, merges in zip(self.blocks, self.merges(x.shape[1]), strict=True):
            x, sizes = block.attend(x, sizes, merges)
            x = block.feed_forward(x)
        return pool(self.tower.head, self.tower.post_layernorm(x), sizes)


class FastTextTower(_Tower):
    """Only the last token is read in the end. So it is never merged, and the last layer feeds forward no other."""

    def __init__(self, tower: Any, int8: bool, merge_tokens: bool) -> None:
        super().__init__(tower, int8, TEXT_MERGING if merge_tokens else None)

    def forward(self, ids: Tensor) -> Tensor:
        x = self.tower.embeddings(ids)
        sizes = x.new_ones(x.shape[:2])
        for block, merges in zip(self.blocks, self.merges(x.shape[1] - 1), strict=True):
            x, sizes = block.attend(x, sizes, merges, spared=1)
            x = block.feed_forward(x[:, -1:] if block is self.blocks[-1] else x)
        return self.tower.head(self.tower.final_layer_norm(x[:, -1]))


def pool(head: Any, tokens: Tensor, sizes: Tensor | None = None) -> Tensor:
    """What the photo tower's head makes of its last tokens."""
    # With the batch second in memory, the head's attention does not copy its weights for every token.
    tokens = tokens.transpose(0, 1).contiguous().transpose(0, 1)
    probe, bias = head.probe.expand(len(tokens), -1, -1), None if sizes is None else sizes.log()
    x = head.attention(probe, tokens, tokens, key_padding_mask=bias)[0][:, 0]
    return x + head.mlp(head.layernorm(x))


def _joined(*layers: nn.Linear) -> nn.Linear:
    joined = nn.Linear(layers[0].in_features, sum(layer.out_features for layer in layers), device="meta")
    joined.weight = nn.Parameter(torch.cat([layer.weight for layer in layers]))
    joined.bias = nn.Parameter(torch.cat([layer.bias for layer in layers]))
    return joined
