"""ImageNet weights, which some recipes start from or compare pictures with."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from manyfaces.errors import TrainingError


def imagenet_weights(name: str) -> dict[str, Tensor]:
    """Downloaded once, then read from Hugging Face's cache."""
    try:
        return load_file(hf_hub_download(name, "model.safetensors"))
    except OSError as error:
        raise TrainingError(f"this recipe needs {name} from huggingface.co, which could not be downloaded") from error
