"""Fine-tuned backbones in a workspace, and the names that `features.finetuned` knows them by."""

from pathlib import Path

from pipelines.errors import DishlensError
from pipelines.store.kinds import BackboneVersion
from pipelines.store.workspace import Workspace
from training.options import EncoderSpec

ENCODER = "finetuned"
RECIPES, FOOD101 = "recipes", "food-101"
COMMANDS = {RECIPES: "dishlens finetune", FOOD101: "dishlens finetune FOOD-101-FOLDER"}


def named_spec(workspace: Workspace, name: str, start: EncoderSpec) -> EncoderSpec:
    """The encoder that `name` or a key stands for, in place of the backbone that it was fine-tuned from."""
    if name in COMMANDS:
        backbone = BackboneVersion.current(workspace, f"backbone-{name}")
    else:
        backbone = BackboneVersion.find(workspace, name)
    if backbone is None:
        raise DishlensError(
            f"No backbone has been fine-tuned as `{name}` in this workspace. "
            f"Run `{COMMANDS.get(name, COMMANDS[RECIPES])}`, or remove features.finetuned from dishlens.toml."
        )
    made_from = EncoderSpec.model_validate(backbone.inputs["backbone"])
    if (made_from.name, made_from.weights) != (start.name, start.weights):
        raise DishlensError(
            f"`{name}` was fine-tuned from {made_from.name}, not from the backbone and weights that [features] names "
            f"now. Run `{COMMANDS[backbone.summary['name']]}` again, or remove features.finetuned from dishlens.toml."
        )
    return spec_of(backbone, start.size)


def spec_of(backbone: BackboneVersion, size: int) -> EncoderSpec:
    return EncoderSpec(kind=ENCODER, name=backbone.inputs["backbone"]["name"], size=size, weights=backbone.key)


def weights_file(workspace: Workspace, key: str) -> Path:
    backbone = BackboneVersion.find(workspace, key)
    if backbone is None:
        raise DishlensError(
            f"{workspace.root / BackboneVersion.folder / key} is missing. Run `dishlens finetune` to make it again."
        )
    return backbone.path / "weights.safetensors"
