"""A stored photo as an export holds it."""

import hashlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pipelines.errors import DishlensError
from pipelines.store.exports import ORIGINALS
from pipelines.store.photos import decode_photo
from pipelines.upkeep.export.destination import Create


def exported_photo(path: Path, suits: Callable[[Path, bytes], bool], create: Create) -> dict[str, Any]:
    """The stored bytes, if they suit the format's readers. Else an upright JPEG, and the original is kept beside."""
    data = path.read_bytes() if path.exists() else b""
    if hashlib.sha256(data).hexdigest() != path.stem:
        raise DishlensError(f"The photo {path} is missing or damaged. Run `dishlens verify`.")
    if suits(path, data):
        return {"bytes": data, "path": path.name}
    with create(f"{ORIGINALS}/{path.name}") as original:
        original.write(data)
    file = io.BytesIO()
    decode_photo(data).save(file, "JPEG", quality=95)
    return {"bytes": file.getvalue(), "path": f"{path.stem}.jpg"}
