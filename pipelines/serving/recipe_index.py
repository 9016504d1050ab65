"""A retriever's index of a gallery, kept in the workspace so that the next search starts at once."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipelines.errors import DishlensError, training_errors
from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.files import digest_of
from pipelines.store.kinds import SearchIndex
from pipelines.store.workspace import Workspace

if TYPE_CHECKING:
    from torch import Tensor

    from training.data import Recipes
    from training.model import Retriever

INDEX = "index.safetensors"
MOST_KEPT = 8  # Any can be made again from the stored text vectors.


def stored_index(workspace: Workspace, retriever: "Retriever", recipes: "Recipes", source: dict[str, str]) -> "Tensor":
    """The recipes' index. `source` names all that decides it: the model, its variant and the gallery."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file, save

    from pipelines.models.inputs import with_texts

    if not retriever.costly_index:
        return retriever.build_index(recipes)

    def write(folder: Path) -> dict[str, Any]:
        with training_errors():
            (folder / INDEX).write_bytes(save({"index": retriever.build_index(with_texts(workspace, recipes))}))
        for old in SearchIndex.history(workspace)[: 1 - MOST_KEPT]:
            artifacts.discard(workspace, old.path)
        return {"recipes": len(recipes)}

    folder = artifacts.ensure(workspace, Spec(SearchIndex, 1, source), write).path
    try:
        return load_file(folder / INDEX)["index"].to(retriever.device)
    except (SafetensorError, FileNotFoundError) as error:
        raise DishlensError(f"{folder} is damaged. Delete it and search again.") from error


def content_key(recipes: "Recipes") -> str:
    """Tells apart any two galleries that a model could index differently."""
    return digest_of([recipes.column(name) for name in ("title", "ingredient_lines", "instructions")])
