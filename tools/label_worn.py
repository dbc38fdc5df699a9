"""Model-labels glasses and beards in a prepared store, in place, so that a portrait model can learn them as conditions.

    python tools/label_worn.py EXAMPLES STORE

EXAMPLES is a store whose faces have both labels, such as CelebA. A linear read-out of ResNet features learns from its
training faces, prints its error on its test faces, and labels each face of STORE that has no label of its own.
"""

import csv
import hashlib
import io
import json
import sys
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from manyfaces.data.store import INDEX, Store
from manyfaces.nets.layers import resize
from manyfaces.nets.resnet import ResNet
from manyfaces.output import files
from manyfaces.training.machine import Machine
from manyfaces.training.spoil import signed

ROWS = {"glasses": slice(1, 4), "beard": slice(4, 8)}  # of the 8 x 8 features


@torch.no_grad()
def describe(store: Store, net: ResNet, machine: Machine) -> dict[str, torch.Tensor]:
    rows = []
    for start in range(0, len(store.faces), 32):
        faces = resize(signed(torch.from_numpy(np.array(store.faces[start : start + 32]))), 128)
        with machine.autocast():
            rows.append(net(faces.to(machine.device))[-1][..., 1:7].mean(3).float().cpu().sqrt())
    return {name: torch.cat(rows)[:, :, part].flatten(1) for name, part in ROWS.items()}


def read_out(x: torch.Tensor, y: torch.Tensor) -> torch.nn.Linear:
    layer = torch.nn.Linear(x.shape[1], 1)
    optimiser = torch.optim.LBFGS(layer.parameters(), max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = F.binary_cross_entropy_with_logits(layer(x)[:, 0], y) + 1e-3 * layer.weight.square().sum()
        value.backward()
        return value.detach()

    optimiser.step(loss)
    return layer.requires_grad_(False)


def main(examples: Store, store: Store) -> None:
    torch.manual_seed(0)
    machine = Machine()
    net = ResNet().load_imagenet().to(machine.device)
    known, unknown = describe(examples, net, machine), describe(store, net, machine)
    train, test = examples.rows("faces", "train"), examples.rows("faces", "test")
    with (store.folder / "faces.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for name in ROWS:
        x, y, centre = known[name], torch.from_numpy(examples.face_labels[name]).float(), known[name].mean(0)
        layer = read_out(x[train] - centre, y[train])
        wrong = (layer(x[test] - centre)[:, 0] > 0) != (y[test] > 0.5)
        print(f"{name}: wrong for {wrong.float().mean():.1%} of {len(test)} held-out examples")
        guesses = (layer(unknown[name] - centre)[:, 0].sigmoid() * 1.3 - 0.1).clamp(0, 1)
        for row, guess in zip(rows, guesses.tolist(), strict=True):
            row[name] = row[name] or f"{guess:.2f}"
    writer = csv.DictWriter(table := io.StringIO(), rows[0])
    writer.writeheader()
    writer.writerows(rows)
    index = json.loads((store.folder / INDEX).read_bytes())
    index["id"] = hashlib.sha256((store.id + table.getvalue()).encode()).hexdigest()[:12]
    files.write(store.folder / "faces.csv", table.getvalue().encode())
    files.write(store.folder / INDEX, json.dumps(index, indent=2).encode())


if __name__ == "__main__":
    main(*(Store(Path(folder)) for folder in sys.argv[1:]))
