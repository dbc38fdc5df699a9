from pathlib import Path
from types import SimpleNamespace

import drawn
import pytest
from hypothesis import settings
from PIL import Image

import manyfaces
from manyfaces.cli import main
from manyfaces.models.folder import load
from manyfaces.photo import matting

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of data that may not be redistributed, where it lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "pilot").is_dir():
        pytest.skip("no shared folder beside the checkout")
    return folder


@pytest.fixture(scope="session")
def photo():
    """A stand-in for a user's photo: a generated head before a wall, with no metadata. Do not change it."""
    wall = Image.new("RGB", (640, 480), (150, 165, 180))
    face = manyfaces.portrait(11, sex="male", age=30, race="indian", yaw=0, pitch=0, variety=0.4)
    head = manyfaces.views(face, size=348)["front"]  # the face spans 200 px from (230, 150)
    mask = Image.fromarray(matting.alpha(head.convert("RGBA"), load("matte"))[0] * 255).convert("L")
    wall.paste(head, (156, 44), mask.resize(head.size))
    return wall


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """A store of drawn faces and heads."""
    return drawn.store(tmp_path_factory.mktemp("data") / "store")


@pytest.fixture
def untrained_resnet(monkeypatch):
    """Seeded random weights take the place of ImageNet's, so that nothing is downloaded."""
    pytest.importorskip("torch").manual_seed(0)
    monkeypatch.setattr("manyfaces.nets.resnet.ResNet.load_imagenet", lambda net: net)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder, and returns its `code`, `out` and `err`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return SimpleNamespace(code=stopped.value.code, out=printed.out, err=printed.err)

    return run
