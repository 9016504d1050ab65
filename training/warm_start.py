"""Start a network from an earlier one's weights, though its ingredients or words have changed."""

from collections.abc import Hashable, Mapping, Sequence

import torch
from torch import Tensor

from training.model import Model

Items = Sequence[Hashable]


@torch.no_grad()
def carry_over(old: Model, new: Model, old_bits: Items, new_bits: Items) -> bool:
    """Copy what `old` has learned into `new`, unless their sizes differ. The bits are the entries' lasting ids.

    An ingredient or a word that both know takes its weights to its new place. A new one keeps its random weights.
    """
    lists = {"ingredients": (old_bits, new_bits), "words": (old.layout.get("words", ()), new.layout.get("words", ()))}
    axes = {place: lists[key] for key in lists if key in new.layout for place in _axes_that_grow_with(new, key)}
    learned, carried = dict(old.named_parameters()), {}
    for name, fresh in new.named_parameters():
        if name not in learned:
            return False
        weights, known = learned[name].to(fresh.device), torch.ones_like(fresh, dtype=torch.bool)
        for axis in range(fresh.ndim):
            if (name, axis) in axes:
                places = _old_places(*axes[name, axis], fresh.shape[axis]).to(fresh.device)
                weights = weights.index_select(axis, places.clamp(min=0))
                known.movedim(axis, 0)[places < 0] = False
        if weights.shape != fresh.shape:
            return False
        carried[name] = torch.where(known, weights, fresh)
    new.load_state_dict(carried, strict=False)
    return bool(carried)


def _axes_that_grow_with(model: Model, key: str) -> list[tuple[str, int]]:
    """Found by planning a model with one item more. No class has to declare them, so none can get them wrong."""
    items = model.layout[key]
    with torch.device("meta"):
        larger = type(model)(model.options, {**model.layout, key: items + (1 if isinstance(items, int) else [""])})
    shapes: Mapping[str, torch.Size] = {name: weights.shape for name, weights in larger.named_parameters()}
    return [
        (name, axis)
        for name, weights in model.named_parameters()
        for axis in range(weights.ndim)
        if weights.shape[axis] != shapes[name][axis]
    ]


def _old_places(old: Items, new: Items, length: int) -> Tensor:
    """Where each place of an axis used to be, or -1. Places for special words, such as the end, come first."""
    special = length - len(new)
    places = {item: place for place, item in enumerate(old, start=special)}
    return torch.tensor([*range(special), *(places.get(item, -1) for item in new)])
