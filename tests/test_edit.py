"""`edit`: what it changes and what it must leave alone. These hold for any reasonable weights."""

import io
import struct
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import difference, mark_of
from PIL import Image, ImageCms, ImageOps

import manyfaces
from manyfaces.editing import hair, maps, shape, wrinkles
from manyfaces.editing.drawing import Drawn, layout_of
from manyfaces.editing.patch import Patch
from manyfaces.editing.warping import spline
from manyfaces.models import folder
from manyfaces.output import marking
from manyfaces.photo import finding, profiles, reading
from manyfaces.photo.frame import Square
from manyfaces.turning import NAMES

OLDER = {"age": 75, "from_age": 28}
FACE, CHEEKS = (250, 170, 410, 330), (280, 235, 380, 265)  # in the `photo` fixture


@pytest.fixture(scope="module")
def aged(photo):
    return manyfaces.edit(photo, **OLDER)


def as_file(image, format="PNG", **options):
    image.save(content := io.BytesIO(), format, **options)
    return content.getvalue()


def changed(a, b):
    """The box that holds every pixel that differs."""
    return Image.fromarray((np.asarray(a) != np.asarray(b)).any(2)).getbbox()


def roughness(image, box):
    grey = np.asarray(image.crop(box).convert("L"), np.float32)
    return abs(grey - maps.blur(grey, 3)).mean()


def wide_gamut():
    """sRGB's profile with the primaries of Display P3, and the name of a device."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for name, xyz in {b"r": (0.515, 0.241, -0.001), b"g": (0.292, 0.692, 0.042), b"b": (0.157, 0.067, 0.784)}.items():
        (at,) = struct.unpack_from(">I", profile, profile.index(name + b"XYZ", 128) + 4)
        struct.pack_into(">3i", profile, at + 8, *(round(x * 65536) for x in xyz))
    profile[48:56] = b"ACMEcam7"
    return bytes(profile).replace("built-in".encode("utf-16-be"), "Jo's Mac".encode("utf-16-be"))


def in_srgb(image, profile):
    return ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"))


def test_ageing_roughens_the_face_and_keeps_its_tone_and_everything_around_the_head(photo, aged):
    assert (aged.size, aged.mode) == (photo.size, "RGB")
    left, top, right, bottom = changed(photo, aged)
    assert left > 130 and top > 20 and right < 530 and bottom < 440
    assert roughness(aged, CHEEKS) > 1.1 * roughness(photo, CHEEKS)
    before, after = (np.asarray(image.crop(FACE)).mean((0, 1)) for image in (photo, aged))
    assert abs(after / before - 1).max() < 0.06
    assert difference(aged, manyfaces.edit(photo, **OLDER)) == 0


def test_more_years_change_more_and_none_change_nothing(photo, aged):
    same, little = (manyfaces.edit(photo, age=age, from_age=28) for age in (28, 34))
    assert changed(photo, same) is None
    assert 0 < difference(photo, little) < difference(photo, aged) / 2
    estimate = manyfaces.edit(photo, smile=0.5).info["manyfaces"]["from_age"]
    assert 18 <= estimate <= 50 and changed(photo, manyfaces.edit(photo, age=estimate)) is None


def test_youth_smooths_what_age_added(aged):
    assert roughness(manyfaces.edit(aged, age=25, from_age=75), CHEEKS) < 0.9 * roughness(aged, CHEEKS)


def test_a_smile_is_seen_by_the_finder(photo):
    results = (reading.read(manyfaces.edit(photo, smile=smile)) for smile in (0, 1))
    straight, broad = (finding.find(result, folder.load("finder"))[0].smile for result in results)
    assert broad > straight + 0.25


def test_dark_hair_greys_but_not_a_hat_or_a_scarf():
    """The hair is a streaked dark oval behind the face, inside a matte that holds both."""
    square, rng = Square(100 + 100j, 200), np.random.default_rng(0)
    shares = square.shares(maps.grid(400, 400))
    pixels = np.full((400, 400, 3), 230.0)
    head, face = abs(shares - (0.5 + 0.25j)) < 0.62, abs(shares - (0.5 + 0.43j)) < 0.5
    pixels[head], pixels[face] = (
        (40 + 8 * rng.normal(size=(400, 1, 1)) + [8, 0, -6]).repeat(400, 1)[head],
        (200, 150, 125),
    )
    framed = hair.FRAME.pixels(maps.grid(64, 64) / 64)
    matte = ((abs(framed - (0.5 + 0.25j)) < 0.62) | (abs(framed - (0.5 + 0.43j)) < 0.5)).astype(np.float32)

    def crown_and_forehead(pixels):
        canvas = Image.fromarray(pixels.astype(np.uint8))
        hair.change(canvas, square, wrinkles.AVERAGE, matte, (25, 75)).apply(canvas)
        return [abs(np.asarray(canvas) - pixels)[rows, 180:220].mean() for rows in (slice(45, 70), slice(105, 120))]

    crown, forehead = crown_and_forehead(pixels)
    assert crown > 40 and forehead < 1
    hat, scarf = pixels.copy(), pixels.copy()
    hat[head & (shares.imag < 0.12)], scarf[head & ~face] = 40, (30, 60, 160)
    assert crown_and_forehead(hat)[0] < 1 and crown_and_forehead(scarf)[0] < 1


def test_a_turned_wide_gamut_photo_keeps_its_pixels_and_colours_but_no_metadata(photo, tmp_path):
    exif, profile, vivid = Image.Exif(), wide_gamut(), photo.copy()
    exif[0x0112], exif[0x010F] = 6, "ACME"
    vivid.paste((255, 0, 0), (0, 0, 40, 40))  # outside sRGB
    content = as_file(vivid.transpose(Image.Transpose.ROTATE_90), exif=exif, icc_profile=profile)
    result = manyfaces.edit(content, **OLDER)
    assert changed(vivid, result)[0] > 130
    for name in ("a.png", "a.jpg", "a.webp"):
        result.save(tmp_path / name)
        with Image.open(tmp_path / name) as saved:
            assert saved.size == photo.size and not saved.getexif()
            kept = saved.info["icc_profile"]
        assert difference(in_srgb(vivid, kept), in_srgb(vivid, profile)) == 0 < difference(in_srgb(vivid, kept), vivid)
        assert b"ACME" not in kept + (tmp_path / name).read_bytes() and "Jo's".encode("utf-16-be") not in kept
        assert mark_of(tmp_path / name)[0] == marking.FROM_PHOTO


def test_an_old_style_profile_is_still_valid_once_anonymous():
    profile = bytearray(wide_gamut())
    profile[8] = 2
    assert ImageCms.getProfileDescription(io.BytesIO(profiles.anonymous(bytes(profile)))).strip() == "RGB"


def test_transparency_and_the_colours_under_it_are_kept(photo, run):
    layered, exif = photo.convert("RGBA"), Image.Exif()
    layered.paste((9, 99, 199, 0), (0, 0, 100, 480))
    exif[0x0112] = 3
    layered.transpose(Image.Transpose.ROTATE_180).save("me.png", exif=exif)
    for name in ("a.png", "a.jpg"):
        assert run("edit", "me.png", "--age", 70, "-o", name).code == 0
    assert Image.open("a.png").mode == "RGBA" and changed(layered, Image.open("a.png"))[0] > 130
    assert Image.open("a.jpg").getpixel((20, 20)) == (255, 255, 255)


@pytest.mark.parametrize("ages", [OLDER, {"age": 20, "from_age": 70}])
def test_a_grey_photo_stays_grey(photo, ages):
    result = np.asarray(manyfaces.edit(photo.convert("L"), **ages), int)
    assert np.ptp(result, axis=2).max() <= 1 and difference(result[..., 0], photo.convert("L")) > 0


@pytest.mark.parametrize("ages", [OLDER, {"age": 25, "from_age": 4}, {"age": 12, "from_age": 80}])
def test_a_tight_crop_gets_no_dark_edge(photo, ages):
    tight = ImageOps.autocontrast(photo.crop((245, 165, 415, 335))).point(lambda level: 60 + level * 0.7)
    result = np.asarray(manyfaces.edit(tight, **ages))
    assert result.shape == (170, 170, 3) and min(result[[0, -1]].min(), result[:, [0, -1]].min()) > 10


def test_the_strip_of_a_tight_crop_has_no_blank_margins(photo):
    strip = np.asarray(manyfaces.edit(photo.crop((245, 165, 415, 335)), ages=[60]))
    assert (strip.min(2) < 250).sum() > 0.95 * 2 * 256**2


def test_only_the_chosen_face_of_a_large_photo_changes_and_its_size_is_kept(photo):
    group = Image.new("RGB", (7400, 900), (150, 165, 180))  # long enough to be shrunk by `views`
    group.paste(photo.resize((1200, 900)), (500, 0))
    group.paste(photo.resize((800, 600)), (5000, 200))
    result = manyfaces.edit(group, face=2, **OLDER)
    left, _, right, _ = changed(group, result)
    assert result.size == group.size and 5000 < left < right < 5800


def test_the_command_names_marks_and_never_overwrites(photo, aged, run, tmp_path):
    photo.save("me.png")
    done = run("edit", "me.png", "--age", 75, "--from-age", 28)
    assert done.out == "me.png: wrote me-age-75.png\n" and difference(Image.open("me-age-75.png"), aged) == 0
    record = {"model": folder.load("editor").id, "from_age": 28, "age": 75}
    assert mark_of("me-age-75.png") == (marking.FROM_PHOTO, record)
    before = (tmp_path / "me.png").read_bytes()
    refused = run("edit", "me.png", "--age", 75, "-o", "me.png")
    assert refused.code == 1 and "--force" in refused.err and (tmp_path / "me.png").read_bytes() == before
    assert "--from-age corrects" in run("edit", "me.png", "--age", "old", "-o", "me.png", "--force").out


def test_a_strip_with_views(photo, run, tmp_path):
    photo.save("me.jpg")
    (taken := tmp_path / "s-views" / "age-60" / "front.png").parent.mkdir(parents=True)
    taken.touch()
    command = "edit", "me.jpg", "--ages", "20, 60,20", "--views", "-o", "s.png"
    assert run(*command).code == 1 and not (tmp_path / "s.png").exists()
    assert run(*command, "--force").code == 0
    strip = Image.open("s.png")
    assert strip.width > max(3 * 256, 1.5 * strip.height) and mark_of("s.png")[1]["ages"] == [20, 60]
    assert {path.stem for path in taken.parent.iterdir()} == {*NAMES, "strip"}
    assert mark_of(taken)[1]["edit"]["age"] == 60
    assert difference(Image.open(taken), Image.open("s-views/age-20/front.png")) > 0.3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("me.png", "say what to change"),
        ("me.png --age 200", "age must be"),
        ("me.png --age nan", "age must be"),
        ("me.png --ages 20,,40", "age must be"),
        ("me.png --age 20 --ages 30", "not both"),
        ("me.png --ages " + ",".join(map(str, range(20, 40))), "1 to 12 ages"),
        ("me.png --smile 2", "smile must be"),
        ("me.png --age 50 --from-age -1", "starting age must be"),
        ("me.png --age 50 --face 3", "me.png: there is no face 3"),
        ("me.png --age 50 -o me.gif", "must end in"),
        ("me.png --age 50 --model nowhere", "not a model folder"),
        ("gone.png --age 50", "gone.png: no such file"),
        ("wall.png --age 50", "wall.png: no face was found"),
        ("small.png --age 50", "an edit needs 52"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(photo, run, tmp_path, arguments, words):
    for name, image in {"me": photo, "wall": photo.crop((0, 0, 99, 99)), "small": photo.reduce(5)}.items():
        image.save(f"{name}.png", compress_level=0)
    failed = run("edit", *arguments.split())
    assert failed.code == 1 and words in failed.err and failed.err.count("\n") == 1
    assert len(list(tmp_path.iterdir())) == 3


def test_a_picture_too_long_for_its_format_is_refused():
    with pytest.raises(manyfaces.OutputError, match="use PNG"):
        marking.encode(marking.mark(Image.new("RGB", (17000, 1)), marking.FROM_PHOTO, {}), "WEBP")


def test_sex_and_race_are_neither_taken_nor_given_and_pytorch_is_not_needed(photo, tmp_path):
    editor = folder.load("editor")
    assert not {"sex", "race"} & layout_of(editor).conditions.keys()
    outputs = [[value.name for value in editor._session(graph).get_outputs()] for graph in editor.graphs]
    assert outputs == [["years"], ["faces"]]
    assert editor.input_shape("redraw", "given")[1] == layout_of(editor).width
    photo.save(tmp_path / "me.png")
    script = "import sys, manyfaces; manyfaces.edit('me.png', age=70); assert not {'torch', 'scipy'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


@given(st.floats(0, 120), st.floats(5, 90), st.integers(0, 999))
def test_no_warp_folds_the_picture_or_parts_closed_lips(now, age, seed):
    rng, points = np.random.default_rng(seed), wrinkles.AVERAGE.copy()
    points[8], points[9] = points[7] + 0.004j, points[7] + 0.06j
    opened = points + rng.normal(0, 0.002, 78).view(complex) + 0.05j * np.isin(np.arange(39), [8, 9])
    shift = shape.moves(points, (Drawn(None, points), Drawn(None, opened)), (now, age))
    assert abs((shift[8] - shift[7]).imag) < 1e-6
    at = spline(np.r_[(points + shift)[2:], shape.RING], np.r_[points[2:], shape.RING])(maps.grid(40, 40) / 40)
    down, across = np.gradient(at)
    assert (across.conj() * down).imag.min() > 0


@given(st.integers(30, 300), st.integers(30, 300), st.floats(-3.2, 3.2), st.integers(16, 200))
def test_a_patch_changes_the_photo_by_just_what_was_done_to_it(width, height, turn, finest):
    pixels = np.random.default_rng(0).integers(20, 200, (height, width, 3), np.uint8)
    canvas, side = Image.fromarray(pixels), 150 * np.exp(1j * turn)
    patch = Patch(
        canvas, Square(complex(width, height) / 2 - side * (0.5 + 0.5j), side), np.array([0, 1 + 1j, 1, 1j]), finest
    )
    patch.change(patch.rgb + 10 / 255, np.ones_like(patch.light)).apply(canvas)
    left, top, right, bottom = patch.box
    pixels[top:bottom, left:right] += 10
    assert np.array_equal(canvas, pixels)
