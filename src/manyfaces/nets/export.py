"""Writes a network as a model folder, and reads one back for more training."""

import hashlib
import json
import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import onnxscript.optimizer
import safetensors.torch
import torch
from torch import Tensor, nn

from manyfaces.models.folder import CARD, FORMAT, WEIGHTS, Model
from manyfaces.nets.classifiers import Judge
from manyfaces.nets.editor import Editor
from manyfaces.nets.enlarger import Enlarger
from manyfaces.nets.finder import Finder
from manyfaces.nets.generator import Generator
from manyfaces.nets.matte import Matte
from manyfaces.nets.network import Graph, Network
from manyfaces.nets.pix2pix import Pix2Pix
from manyfaces.nets.turner import Turner
from manyfaces.output import files

ARCHITECTURES: dict[str, type[Network]] = {
    net.__name__: net for net in (Editor, Enlarger, Finder, Generator, Judge, Matte, Pix2Pix, Turner)
}


class _Traced(nn.Module):
    def __init__(self, net: Network, graph: Graph) -> None:
        super().__init__()
        self.net, self.function = net, graph.function

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*inputs)


def _trace(net: Network, graph: Graph, stored: Mapping[str, Any]) -> onnx.ModelProto:
    """The graph, simplified but for its weights: ONNX Runtime folds those when it loads them."""
    axes = tuple(dict.fromkeys(graph.free_axes.get(name, {}), torch.export.Dim.DYNAMIC) for name in graph.inputs)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Traced(net, graph).eval(),
            tuple(graph.inputs.values()),
            input_names=list(graph.inputs),
            output_names=list(graph.outputs),
            dynamic_shapes=(axes,),
            opset_version=20,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    traced = program.model.graph
    for name in [name for name in traced.initializers if name.removeprefix("net.") in stored]:
        traced.inputs.append(weight := traced.initializers.pop(name))
        weight.const_value = None
    onnxscript.optimizer.optimize(program.model, output_size_limit=1024)
    return program.model_proto


def _link(model: onnx.ModelProto, stored: Mapping[str, Any], start: int) -> bytes:
    """Points the graph's weights at their bytes in the safetensors file, and drops notes about the source code."""
    graph, used = model.graph, {name for node in model.graph.node for name in node.input}
    nodes = list(graph.node)
    for weight in [value for value in graph.input if value.name.startswith("net.")]:
        graph.input.remove(weight)
        if weight.name in used:
            entry = stored[weight.name.removeprefix("net.")]
            begin, end = entry["data_offsets"]
            half = graph.initializer.add(
                name=f"{weight.name}.half", dims=entry["shape"], data_type=onnx.TensorProto.FLOAT16
            )
            half.data_location = onnx.TensorProto.EXTERNAL
            for key, value in {"location": WEIGHTS, "offset": start + begin, "length": end - begin}.items():
                half.external_data.add(key=key, value=str(value))
            nodes.insert(0, onnx.helper.make_node("Cast", [half.name], [weight.name], to=onnx.TensorProto.FLOAT))
    del graph.node[:]
    graph.node.extend(nodes)
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
    return model.SerializeToString()


@torch.no_grad()
def export(net: Network, folder: Path, card: Mapping[str, Any]) -> None:
    """Writes weights, graphs and a card that adds `card` to the network's own facts. The folder appears whole."""
    state = net.state_dict()
    weights = safetensors.torch.save(
        {k: v.half().cpu().contiguous() for k, v in state.items() if v.is_floating_point()}
    )
    header = int.from_bytes(weights[:8], "little")
    stored = json.loads(weights[8 : 8 + header])
    blank = type(net)(**net.shape).eval()  # tracing needs only shapes, and on the CPU
    graphs = {name: _link(_trace(blank, graph, stored), stored, 8 + header) for name, graph in blank.graphs().items()}
    facts = {
        "format": FORMAT,
        "id": f"{net.kind}-{net.size}-{hashlib.sha256(weights).hexdigest()[:8]}",
        "kind": net.kind,
        "size": net.size,
        "graphs": list(graphs),
        "architecture": type(net).__name__,
        "shape": net.shape,
    }
    with files.replacing_folder(folder) as new:
        files.write(new / WEIGHTS, weights, durable=True)
        for name, graph in graphs.items():
            files.write(new / f"{name}.onnx", graph, durable=True)
        files.write(
            new / CARD, (json.dumps({**facts, **card}, indent=2, ensure_ascii=False) + "\n").encode(), durable=True
        )


def restore(model: Model) -> Network:
    """The PyTorch network that a model folder was made from."""
    net = ARCHITECTURES[model.card["architecture"]](**model.card["shape"])
    counters = {name: value for name, value in net.state_dict().items() if not value.is_floating_point()}
    net.load_state_dict(counters | safetensors.torch.load_file(model.folder / WEIGHTS))
    return net
