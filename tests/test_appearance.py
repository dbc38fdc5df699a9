"""The measures by which recipes keep flaws out of a model."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from manyfaces.data import appearance
from manyfaces.photo.frame import Square
from manyfaces.photo.landmarks import POINT_COUNT

POINTS = np.full(POINT_COUNT, 0.5 + 0.28j)


@given(st.sampled_from([64, 128, 256, 512]), st.floats(0.1, 0.22), st.integers(80, 230))
def test_a_dot_on_the_forehead_is_a_spot_and_a_brow_is_not(size, height, skin):
    plain = Image.new("RGB", (size, size), (skin + 20, skin, skin - 20))
    dotted, browed = plain.copy(), plain.copy()
    ImageDraw.Draw(dotted).circle((size / 2, size * height), size / 50, (skin, skin // 4, skin // 4))
    ImageDraw.Draw(browed).line((0, size * height, size, size * height), (20, 20, 20), size // 32)
    assert [appearance.spot(face, POINTS) for face in (plain, dotted, browed)] == [0, 1, 0]


def test_padding_grows_as_the_square_leaves_the_photo():
    shares = [appearance.padded((100, 100), Square(complex(shift, 0), 100)) for shift in (0, 2, 12, -12, 30)]
    assert shares[:2] == [0, 0] and 0.4 < shares[2] == shares[3] < 0.6 and shares[4] == 1
