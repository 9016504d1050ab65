"""Photos on their way in and out: the size limit, and JPEGs that any browser can show."""

import base64
import threading

from fastapi import HTTPException, Response
from PIL import Image
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipelines.store.photos import SHOWN_SIDE, PhotoFile, as_jpeg, read_thumbnail

MAX_UPLOAD = 25 * 2**20
TOO_LARGE = f"The upload is over {MAX_UPLOAD // 2**20} MiB. Send a smaller copy of the photo."

_decoders = threading.Semaphore(2)  # A small file can hold hundreds of megabytes of pixels.


class SizeLimit:
    """Stops reading a request's body at the limit, whatever length it declares."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def limited() -> Message:
            nonlocal received
            _require_within_limit(int(Headers(scope=scope).get("content-length", 0)))
            message = await receive()
            received += len(message.get("body", b""))
            _require_within_limit(received)
            return message

        await self.app(scope, limited if scope["type"] == "http" else receive, send)


def _require_within_limit(size: int) -> None:
    if size > MAX_UPLOAD:
        raise HTTPException(413, TOO_LARGE)


def thumbnail(file: PhotoFile, side: int) -> Image.Image:
    with _decoders:
        return read_thumbnail(file, side)


def photo_response(file: PhotoFile, headers: dict[str, str] | None = None) -> Response:
    return Response(as_jpeg(thumbnail(file, SHOWN_SIDE)), headers=headers, media_type="image/jpeg")


def as_data_url(picture: Image.Image) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(as_jpeg(picture)).decode()}"
