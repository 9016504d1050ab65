"""Limits on a table, set well above real ones, so that a damaged or hostile file is refused before it fills memory."""

MAX_ROW_CHARACTERS = 16_000_000
MAX_DOCUMENT_CHARACTERS = 200_000
MAX_COLUMNS = 2_000
MAX_MEMBERS = 500_000  # Of a zip file
MAX_ARCHIVE_DEPTH = 2
# A packed file may unpack to this size, or to this many times its own if that is more. Text packs about 5 to 1.
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_UNPACKED_RATIO = 100


def max_unpacked(packed_bytes: int) -> int:
    return max(MAX_UNPACKED_BYTES, packed_bytes * MAX_UNPACKED_RATIO)
