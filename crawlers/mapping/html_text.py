"""Text that was cut out of HTML, without the entities and tags that came along."""

import html.entities
import re

# Only whole entities: "R&D" and "salt&not much else" are text.
ENTITY = re.compile(r"&(?>(?:amp;)*)(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});|&(?>(?:amp;)+)")
_REST = r"(?:\s[^<>]{0,2000})?/?>"
BLOCK_TAG = re.compile(rf"</?(?:br|p|li|ul|ol|div|tr|table|tbody|h[1-6]|dl|dt|section){_REST}", re.IGNORECASE)
CELL_TAG = re.compile(rf"</?(?:td|th|dd){_REST}|(?<=[0-9])<sup>(?=[0-9]+</sup>\s*[/⁄])", re.IGNORECASE)
# Only tags that format text, so that "<optional>" stays.
INLINE_TAG = re.compile(rf"</?(?:a|b|i|u|em|strong|span|sup|sub|small|font|label|abbr|\w+:\w+){_REST}", re.IGNORECASE)


def unescaped(written: str) -> str:
    return ENTITY.sub(_character, written) if "&" in written else written


def _character(entity: re.Match[str]) -> str:
    name = re.sub("^&(?:amp;)*", "", entity[0])
    is_known = name.startswith("#") or name in html.entities.html5
    return html.unescape(f"&{name}").replace("\xa0", " ") if is_known else f"&{name}"


def without_html(written: str) -> str:
    """Tags that end a line become line breaks."""
    written = unescaped(written)
    if "<" in written:
        written = INLINE_TAG.sub("", CELL_TAG.sub(" ", BLOCK_TAG.sub("\n", written)))
    return written.strip()
