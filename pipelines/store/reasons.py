"""Why a row is left out of a dataset."""

from enum import StrEnum


class Reason(StrEnum):
    MALFORMED_ROW = "malformed_row"
    NO_RECIPE = "no_recipe"
    NO_INGREDIENTS = "no_ingredients"
    UNKNOWN_SPLIT = "unknown_split"
    DUPLICATE_ROW = "duplicate_row"
    DUPLICATE_ID = "duplicate_id"
    NO_TITLE = "no_title"
    NO_PHOTO = "no_photo"
    PHOTO_MISSING = "photo_missing"
    PHOTO_OUTSIDE_FOLDER = "photo_outside_folder"
    PHOTO_UNREADABLE = "photo_unreadable"
    PHOTO_BLANK = "photo_blank"
    PHOTO_TOO_LARGE = "photo_too_large"
    PHOTO_UNAVAILABLE = "photo_unavailable"
    PHOTO_OPTED_OUT = "photo_opted_out"
    PHOTO_PLACEHOLDER = "photo_placeholder"
    SPLIT_LEAK = "split_leak"
    EXCLUDED = "excluded"
    FILTERED = "filtered"


# These say that a source offers no title or photo, or repeats itself, or that the user left the row out. They are no
# sign of damaged data, so the quality gate does not hold them against a dataset.
EXCUSED = frozenset(
    {
        Reason.DUPLICATE_ROW,
        Reason.NO_TITLE,
        Reason.NO_PHOTO,
        Reason.PHOTO_MISSING,
        Reason.PHOTO_UNAVAILABLE,
        Reason.PHOTO_OPTED_OUT,
        Reason.PHOTO_PLACEHOLDER,
        Reason.EXCLUDED,
        Reason.FILTERED,
    }
)
