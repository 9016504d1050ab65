import numpy as np
import pytest
from PIL import Image

from training.errors import TrainingError
from training.options import EncoderSpec
from training.retrieval.attention_maps import draw_attention

PHOTO = Image.new("RGB", (300, 100), (250, 0, 0))


@pytest.mark.parametrize(("framing", "lit", "unlit"), [("centre", 190, 110), ("whole", 290, 10)])
def test_the_light_falls_on_the_attended_region_of_what_the_backbone_saw(framing, lit, unlit):
    top_right = np.array([0, 1, 0, 0.0])
    drawn = draw_attention(PHOTO, top_right, EncoderSpec(name="any", size=64, framing=framing))
    assert drawn.size == PHOTO.size
    assert [drawn.getpixel(place)[0] for place in [(lit, 5), (lit, 95), (unlit, 5)]] == [250, 50, 50]


def test_what_the_backbone_never_saw_has_grey_stripes():
    drawn = draw_attention(PHOTO, np.full(4, 0.25), EncoderSpec(name="any", size=64, framing="centre"))
    assert drawn.getpixel((150, 50)) == (250, 0, 0)
    assert {drawn.getpixel((left, 50)) for left in range(100)} == {(128, 128, 128), (160, 160, 160)}


def test_regions_that_form_no_square_are_refused():
    with pytest.raises(TrainingError, match="not a square grid"):
        draw_attention(PHOTO, np.full(5, 0.2), EncoderSpec(name="any", size=64))
