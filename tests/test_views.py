import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import difference, mark_of, views_difference
from PIL import Image, ImageOps

import manyfaces
from manyfaces.models.folder import load
from manyfaces.photo import finding, reading
from manyfaces.photo.frame import HEAD, Square


@pytest.fixture(scope="module")
def views(photo):
    return manyfaces.views(photo)


def faces_in(image):
    return finding.find(reading.read(image), load("finder"))


def test_left_means_that_the_nose_points_left(views):
    assert list(views) == ["left-profile", "left-three-quarter", "front", "right-three-quarter", "right-profile"]
    yaws = [faces_in(view)[0].yaw for view in views.values()]
    assert yaws == sorted(yaws)
    assert yaws[0] < -50 and yaws[1] < -20 and abs(yaws[2]) < 8 and yaws[3] > 20 and yaws[4] > 50


def test_the_background_is_removed(views):
    for view in views.values():
        pixels = np.asarray(view)
        assert min(pixels[:24, :16].min(), pixels[:24, -16:].min()) >= 250


def test_a_path_an_image_an_array_and_bytes_give_the_same_views(photo, views, tmp_path):
    photo.save(path := tmp_path / "photo.png")
    pixels = np.asarray(photo)
    for source in (path, str(path), path.read_bytes(), pixels, pixels / 255, pixels.astype(np.uint16) * 257):
        assert views_difference(views, manyfaces.views(source)) == 0


@pytest.mark.parametrize("degrees", [20, 90, 180, 270])
def test_a_tilted_or_sideways_photo_is_set_upright(photo, views, degrees):
    turned = photo.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=photo.getpixel((0, 0)))
    assert views_difference(views, manyfaces.views(turned)) < 4


def test_the_largest_face_is_first_and_face_picks_another(photo, views):
    group, other = photo.copy(), manyfaces.portrait(5, sex="female", age="old", race="white", yaw=0, pitch=0)
    group.paste(other.resize((100, 100)), (20, 40))
    large, small = manyfaces.find_faces(group)
    assert large.box[0] > 200 and small.box[2] < 140 and large.problem is small.problem is None
    assert views_difference(views, manyfaces.views(group)) < 1
    assert difference(views["front"], manyfaces.views(group, face=2)["front"]) > 5
    with pytest.raises(manyfaces.PhotoError, match="no face 3: it holds 2"):
        manyfaces.views(group, face=3)


def test_a_small_face_in_a_large_photo_is_found(photo):
    wall = Image.new("RGB", (4000, 3000), photo.getpixel((0, 0)))
    wall.paste(photo.reduce(3), (2800, 700))
    (face,) = manyfaces.find_faces(wall)
    assert 2860 < face.box[0] < 2890 and face.problem is None


def test_unusable_faces_get_a_message(photo, views):
    for image, cause in [
        (photo.reduce(6), "too small"),
        (views["left-three-quarter"], "turned too far"),
        (Image.new("RGB", (300, 200), "tan"), "no face"),
        (Image.new("RGB", (1, 1)), "no face"),
        (Image.new("RGB", (5000, 2)), "no face"),
    ]:
        with pytest.raises(manyfaces.PhotoError, match=cause):
            manyfaces.views(image)


def test_a_large_size_carries_detail_that_the_small_one_cannot_hold(photo):
    pixels = np.asarray(photo.resize((2560, 1920), Image.Resampling.BICUBIC), float)
    stripes = 12 * np.sin(np.arange(1920) * 2 * np.pi / 7)[:, None, None]  # finer than 256 px can show
    striped = (pixels + stripes).clip(0, 255).astype(np.uint8)
    small, large = manyfaces.views(striped), manyfaces.views(striped, size=1024)
    for name, cheek in (("left-three-quarter", (430, 570, 490, 650)), ("right-three-quarter", (534, 570, 594, 650))):
        enlarged = small[name].resize((1024, 1024), Image.Resampling.BICUBIC)
        detail = [np.diff(np.asarray(x.crop(cheek), float), axis=0).std() for x in (large[name], enlarged)]
        assert detail[0] > 2 * detail[1]
        assert difference(large[name].reduce(4), small[name]) < 3


def test_a_mirrored_photo_gives_the_mirrored_views(photo, views):
    mirrored = manyfaces.views(ImageOps.mirror(photo))
    assert difference(views["left-profile"], ImageOps.mirror(mirrored["right-profile"])) < 3


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([-20, 0, 20]))
def test_a_generated_portrait_is_a_valid_input(seed, yaw):
    assert [face.problem for face in manyfaces.find_faces(manyfaces.portrait(seed, yaw=yaw))] == [None]


def test_views_are_marked_and_carry_nothing_of_the_photos_metadata(photo, tmp_path):
    exif = Image.Exif()
    exif[0x010F], exif[0x8825] = "SecretCamera", {1: "N", 2: (51.0, 30.0, 0.0)}
    photo.save(tmp_path / "SecretName.jpg", exif=exif, comment="SecretComment", xmp=b"<a>SecretXmp</a>")
    result = manyfaces.views(tmp_path / "SecretName.jpg")
    result["front"].save(tmp_path / "own.jpg")
    for path in [*result.save(tmp_path / "out"), tmp_path / "own.jpg"]:
        assert mark_of(path)[0] == "compositeWithTrainedAlgorithmicMedia"
        assert b"Secret" not in path.read_bytes() and not Image.open(path).getexif()


@pytest.mark.parametrize("options", [{"size": 10}, {"size": 10**5}, {"size": 300.5}, {"face": 0}])
def test_bad_options_are_refused(photo, options):
    with pytest.raises(manyfaces.SettingError):
        manyfaces.views(photo, **options)


@given(st.floats(60, 140), st.floats(60, 140), st.floats(8, 50), st.floats(-3.1, 3.1))
def test_a_frame_puts_the_eyes_where_it_says(x, y, drop, angle):
    eyes, (rows, columns) = complex(x, y), np.mgrid[:200, :200] + 0.5
    spot = Image.fromarray((255 * np.exp(-(abs(columns + 1j * rows - eyes) ** 2) / 30)).astype(np.uint8))
    cut = np.asarray(HEAD.over(eyes, eyes + drop * np.exp(1j * angle)).cut(spot, 64), float)[..., 0]
    rows, columns = (np.mgrid[:64, :64] + 0.5) / 64
    assert abs(np.average(columns + 1j * rows, weights=cut) - HEAD.eyes) < 0.004


def test_a_square_off_the_photo_is_transparent(photo):
    assert Square(-500, 100).cut(photo, 8).getextrema()[3] == (0, 0)


def test_real_photos_keep_their_views_when_saved_again(shared, tmp_path):
    for path in sorted((shared / "data" / "photos").glob("*.jpg"))[::3]:
        Image.open(path).save(tmp_path / "again.jpg", quality=80)
        first, again = manyfaces.views(path), manyfaces.views(tmp_path / "again.jpg")
        assert first.faces == 1 and views_difference(first, again) < 1.5


@pytest.mark.parametrize("seed", range(3))
def test_no_line_runs_along_the_top_of_a_view(seed):
    for view in manyfaces.views(manyfaces.portrait(seed)).values():
        rows = np.asarray(view, float).mean((1, 2))
        assert rows[0] > rows[3] - 0.3
