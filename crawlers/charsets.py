"""A page's bytes as text."""

import codecs
import re
from contextlib import suppress

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, read_bom

SAMPLE_BYTES = 500_000
TELLING_BYTES = 400
CHINESE = ("gb2312", "gbk")  # Pages that say so use the whole of GB18030, which browsers accept.
LIKE_CHINESE = ("euc_kr", "cp949", "euc_jp", "euc_jis_2004")


def decoded(body: bytes, content_type: str | None) -> str:
    """Valid UTF-8 is believed over a declaration, which saving a page often makes wrong."""
    with suppress(UnicodeDecodeError):
        return body.decode("utf-8-sig")
    declared = read_bom(body)[0] or http_content_type_encoding(content_type) or html_body_declared_encoding(body)
    with suppress(LookupError, UnicodeError):  # A page may declare a codec that is not for text.
        name = codecs.lookup(declared or _guessed(body)).name
        return body.decode("gb18030" if name in CHINESE else name, errors="replace").removeprefix("\ufeff")
    return body.decode(errors="replace")


def _guessed(body: bytes) -> str:
    """chardet needs more words than a recipe may have, but other text is seldom valid GB2312 by chance."""
    import chardet

    words = b" ".join(run for run in re.split(rb'[<>"]', body[:SAMPLE_BYTES]) if not run.isascii())
    guess = codecs.lookup(chardet.detect(words)["encoding"] or "cp1252").name
    believed = guess in LIKE_CHINESE and len(words) >= TELLING_BYTES
    return guess if believed or "\ufffd" in words.decode("gb2312", "replace") else "gb18030"
