"""The borrowed networks give what their makers' own code gives. Each test skips where its weights cannot be had."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

for module in ("scipy", "skimage", "torch"):
    pytest.importorskip(module)

from skimage import data  # noqa: E402

from manyfaces.errors import ModelError, TrainingError  # noqa: E402
from manyfaces.evaluation import recogniser  # noqa: E402
from manyfaces.evaluation.features import Features  # noqa: E402
from manyfaces.nets.pretrained import imagenet_weights  # noqa: E402
from manyfaces.portraits import portrait  # noqa: E402


def weights(name):
    try:
        return imagenet_weights(name)
    except TrainingError:
        pytest.skip(f"{name} cannot be downloaded")


@pytest.fixture(scope="module")
def dlib_file():
    if not (package := find_spec("face_recognition_models")):
        pytest.skip("no copy of dlib's weights")
    return Path(package.origin).parent / "models" / "dlib_face_recognition_resnet_model_v1.dat"


def test_dinov2_agrees_with_transformers():
    weights("facebook/dinov2-small")
    vector = Features("dinov2").embed(data.astronaut()[None])[0]
    assert vector[:6] == pytest.approx([-3.9042, 0.9672, 3.1245, 0.4027, 3.8562, -2.7536], abs=0.01)


def test_resnet50_features_let_its_classifier_see_a_cat():
    stored = weights("timm/resnet50.a1_in1k")
    vector = Features("resnet50").embed(data.chelsea()[None])[0]
    assert 281 <= (stored["fc.weight"].numpy() @ vector + stored["fc.bias"].numpy()).argmax() <= 285


def test_the_recogniser_agrees_with_dlib(dlib_file):
    vector = recogniser.load(dlib_file).vectors([data.astronaut()[50:200, 150:300]])[0]
    assert vector[:6] == pytest.approx([-0.055008, 0.065346, 0.007126, 0.013063, -0.172184, -0.00902], abs=1e-4)


def test_the_recogniser_aligns_a_face_before_it_looks(dlib_file):
    one, other = (portrait(seed, sex=sex, age=30, yaw=0, pitch=0) for seed, sex in ((1, "male"), (2, "female")))
    first, tilted, second = recogniser.load(dlib_file).embed(map(np.asarray, (one, one.rotate(10), other)))
    assert np.linalg.norm(first - tilted) < 0.6 * np.linalg.norm(first - second)


def test_a_truncated_recogniser_is_refused(dlib_file, tmp_path):
    (cut := tmp_path / "cut.dat").write_bytes(dlib_file.read_bytes()[:5_000_000])
    with pytest.raises(ModelError, match="damaged"):
        recogniser.load(cut)
