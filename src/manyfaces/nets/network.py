"""What a network must tell the exporter about itself."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

from torch import Tensor, nn


@dataclass(frozen=True)
class Graph:
    """One ONNX graph of a model folder: a function of the network, with an example of each input."""

    function: Callable[..., Any]
    inputs: dict[str, Tensor]
    outputs: tuple[str, ...]
    free_axes: dict[str, dict[int, str]] = field(default_factory=dict)  # input -> axis -> a name for its length


class Network(nn.Module):
    """A network that can be stored as a model folder, and built again from that folder's card."""

    kind: ClassVar[str]  # which job it does
    size: int  # the side of its images, in pixels

    def __init__(self, **shape: Any) -> None:
        super().__init__()
        self.shape = shape  # the constructor's arguments

    def graphs(self) -> dict[str, Graph]:
        raise NotImplementedError
