"""A photo gives the same views however it was saved, and a bad one gets a line that names it and the cause."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import difference, views_difference
from PIL import Image, ImageCms

import manyfaces
from manyfaces.photo.reading import read

UNDO = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_90",
    7: "TRANSVERSE",
    8: "ROTATE_270",
}


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def wide_gamut_profile():
    """sRGB's profile with Display P3's primaries."""
    icc = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.292, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, xyz in primaries.items():
        (offset,) = struct.unpack_from(">I", icc, icc.index(tag) + 4)
        struct.pack_into(">3i", icc, offset + 8, *(round(v * 65536) for v in xyz))
    return bytes(icc)


def wide_gamut(photo):
    icc = wide_gamut_profile()
    converted = ImageCms.profileToProfile(photo, ImageCms.createProfile("sRGB"), io.BytesIO(icc))
    assert difference(converted, photo) > 1.5
    return saved(converted, "PNG", icc_profile=icc)


def heic(photo):
    pillow_heif.from_pillow(photo).save(file := io.BytesIO(), quality=90)
    return file.getvalue()


WAYS = {
    "jpeg": lambda photo: saved(photo, "JPEG", quality=90),
    "webp": lambda photo: saved(photo, "WEBP", quality=90),
    "heic": heic,
    "tiff": lambda photo: saved(photo, "TIFF"),
    "palette": lambda photo: saved(photo.quantize(256), "PNG"),
    "cmyk": lambda photo: saved(photo.convert("CMYK"), "JPEG", quality=95),
    "rgba": lambda photo: saved(photo.convert("RGBA"), "PNG"),
    "wide gamut": wide_gamut,
    "broken profile": lambda photo: saved(photo, "PNG", icc_profile=b"nonsense"),
    "48 megapixels": lambda photo: saved(photo.resize((8000, 6000), Image.Resampling.BILINEAR), "JPEG", quality=90),
}


@pytest.fixture(scope="module")
def views(photo):
    return manyfaces.views(photo)


@pytest.mark.parametrize("way", WAYS)
def test_the_same_views_however_it_was_saved(photo, views, tmp_path, way):
    (path := tmp_path / "wrongly named.gif").write_bytes(WAYS[way](photo))
    assert views_difference(views, manyfaces.views(path)) < 2


def test_a_palette_gives_the_views_of_its_colours(photo):
    few = photo.quantize(256)
    assert views_difference(manyfaces.views(few.convert("RGB")), manyfaces.views(saved(few, "PNG"))) == 0


def test_wide_gamut_colours_are_converted(photo):
    assert difference(read(wide_gamut(photo)).within(640), photo) < 0.6


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", UNDO)
def test_exif_orientation_is_applied_once(photo, orientation, format):
    small, exif = photo.reduce(4), Image.Exif()
    exif[0x0112] = orientation
    file = saved(small.transpose(Image.Transpose[UNDO[orientation]]), format, exif=exif, lossless=True)
    assert read(file).pixels.tobytes() == read(Image.open(io.BytesIO(file))).pixels.tobytes() == small.tobytes()


def test_grey_is_the_same_in_8_and_16_bits(photo):
    grey = photo.convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    for file in (saved(grey, "PNG"), saved(deep, "PNG"), saved(deep, "TIFF"), saved(grey.convert("LA"), "PNG")):
        assert read(file).pixels.tobytes() == grey.convert("RGB").tobytes()
    assert len(manyfaces.views(deep)) == 5


def test_transparent_pixels_hide_what_is_under_them():
    assert read(Image.new("RGBA", (4, 4), (255, 0, 0, 0))).pixels.getpixel((0, 0)) == (255, 255, 255)


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)) + chunk(b"IDAT")
    )


def test_bad_files_are_named_with_their_cause(photo, tmp_path):
    for content, cause in [
        (b"", "empty"),
        (b"a shopping list", "not a JPEG"),
        (saved(photo, "JPEG")[:4000], "truncated"),
        (saved(photo, "PNG")[:4000], "truncated"),
        (png_header(20_000, 10_001), "the limit is 200 megapixels"),
        (png_header(19_000, 10_000), "truncated"),  # past Pillow's own limit, but not ours
    ]:
        (path := tmp_path / "bad.jpg").write_bytes(content)
        with pytest.raises(manyfaces.PhotoError, match=rf"bad\.jpg: .*{cause}"):
            read(path)
    with pytest.raises(manyfaces.PhotoError, match=r"gone\.jpg: no such file"):
        read(tmp_path / "gone.jpg")
    assert Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize(
    "array", [np.zeros((3, 64, 64)), np.full((8, 8, 3), 200.0), np.zeros((0, 0, 3)), np.full((8, 8), np.nan)]
)
def test_ambiguous_arrays_are_refused(array):
    with pytest.raises(manyfaces.PhotoError):
        read(array)


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF", "BMP"]), st.floats(0, 0.9))
def test_a_file_cut_anywhere_is_refused_in_one_line(photo, format, share):
    file = saved(photo.reduce(8), format)
    with pytest.raises(manyfaces.PhotoError) as refusal:
        read(file[: int(len(file) * share)])
    assert "\n" not in str(refusal.value)
