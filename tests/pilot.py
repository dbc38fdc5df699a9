"""The pilot's networks, and its weights renamed for ours. Tests that use this skip without the shared folder."""

import importlib.util
import math
from pathlib import Path

import torch
from safetensors.torch import load_file

from manyfaces.nets.generator import Generator
from manyfaces.nets.turner import Turner

SHARED = Path(__file__).parents[2] / "shared"
CHANNELS = (192, 192, 192, 128, 64, 32)


def module(name):
    spec = importlib.util.spec_from_file_location(f"pilot_{name}", SHARED / "pilot" / f"{name}.py")
    spec.loader.exec_module(loaded := importlib.util.module_from_spec(spec))
    return loaded


def weights(name):
    return {key: value.float() for key, value in load_file(SHARED / "weights" / f"{name}.safetensors").items()}


def generator():
    """The pilot doubled a latent of 128 and padded it to 512; ours takes it as it is."""
    net, state = Generator(CHANNELS, latent=128, condition=18, mapping=0), weights("portraits")
    for key in [key for key in state if key.endswith("affine.weight")]:
        state[key] = torch.cat([state[key][:, :128] * 2, state[key][:, 512:]], 1) * math.sqrt(146 / 530)
    net.load_state_dict(state | {"w_mean": torch.zeros(128)})
    return net.eval()


def turner():
    """The pilot padded some layers to eight channels; ours keeps those in use, and has a third view."""
    net, state = Turner(narrowest=()), weights("views")
    for key in [key for key in state if key.startswith(("place", "template"))]:
        state[key] = torch.cat([state[key], torch.zeros_like(state[key][:1])])
    net.load_state_dict({key: state[key][tuple(map(slice, ours.shape))] for key, ours in net.state_dict().items()})
    return net.eval()
