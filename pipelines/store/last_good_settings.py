"""Keep Airflow running on the last good settings, so that it can tell somebody of a mistake in the present ones."""

import tomllib
from contextlib import suppress
from pathlib import Path

from pipelines.errors import DishlensError
from pipelines.settings import FILE_NAME, Settings, load_settings
from pipelines.store.files import replacing
from pipelines.text import read_text

COPY = f"notices/last-good-{FILE_NAME}"


def settings_for_dags(workspace_root: Path) -> Settings:
    """They only shape the DAGs. Each task loads the present settings, and fails on a mistake in them."""
    path, copy = workspace_root / FILE_NAME, workspace_root / COPY
    try:
        settings = load_settings(workspace_root)
    except DishlensError:
        with suppress(OSError, ValueError, DishlensError):
            return Settings.model_validate(tomllib.loads(read_text(copy)))
        with suppress(ValueError, KeyError, RecursionError, DishlensError):  # No file has been good yet.
            return Settings.model_validate({"airflow": tomllib.loads(read_text(path))["airflow"]})
        return Settings()
    with suppress(OSError):
        if workspace_root.is_dir():  # Parsing a DAG makes no workspace.
            _keep(read_text(path) if path.exists() else "", copy)
    return settings


def _keep(text: str, copy: Path) -> None:
    if not copy.exists() or copy.read_text("utf-8") != text:
        with replacing(copy) as aside:
            aside.touch(0o600)  # It may name a webhook.
            aside.write_text(text, "utf-8")
