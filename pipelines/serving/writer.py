"""Write titles for photos."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, cast

from pipelines.errors import training_errors
from pipelines.serving.predictor import Predictor, in_batches
from pipelines.store.photos import PhotoFile
from pipelines.store.workspace import Workspace

if TYPE_CHECKING:
    from training.model import Captioner


class Title(str):
    dish: bool | None
    model_version: str


class TitleWriter(Predictor):
    def __init__(self, workspace: Workspace, name: str | None = None) -> None:
        super().__init__(workspace, "captions", name)

    def caption(self, paths: Sequence[PhotoFile]) -> Iterator[Title]:
        for some in in_batches(paths):
            with training_errors():
                titles = cast("Captioner", self.model).caption(self.encode(some))
            for title, dish in zip(map(Title, titles), self.shows_food(some), strict=True):
                title.dish, title.model_version = dish, self.version
                yield title
