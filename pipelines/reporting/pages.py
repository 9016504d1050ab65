"""Render a template to a page in which users' text stays text."""

import base64
import io
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image, ImageOps

THUMBNAIL = (360, 240)


def data_url(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def thumbnail(image: Image.Image) -> str:
    file = io.BytesIO()
    ImageOps.contain(image, THUMBNAIL).save(file, "JPEG", quality=80)
    return data_url(file.getvalue(), "image/jpeg")


def _figure(value: float | None, digits: int = 0) -> str:
    return "–" if value is None else f"{value:,.{digits}f}"


def _percent(value: float | None, digits: int = 1) -> str:
    return "–" if value is None else f"{value:.{digits}%}"


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("pipelines.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(figure=_figure, percent=_percent)
    return environment.get_template(template).render(values)
