"""What a run shows of itself: progress, sample sheets, loss plots and TensorBoard logs."""

import io
from datetime import timedelta
from pathlib import Path
from typing import Self

from matplotlib.figure import Figure
from PIL import Image
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from manyfaces.output import files, marking
from manyfaces.training.checkpoint import State


def sheet(samples: Tensor) -> Image.Image:
    """[rows, columns, 3, size, size] in [-1, 1] as one picture."""
    pixels = samples.float().permute(0, 3, 1, 4, 2).flatten(0, 1).flatten(1, 2)
    return Image.fromarray((pixels * 127.5 + 128).clamp(0, 255).byte().cpu().numpy())


def plot(history: list[dict[str, float]]) -> bytes:
    """A panel for each network, with a line for each of its losses. Losses are named `network/loss`."""
    names = sorted({name for row in history for name in row} - {"images"})
    panels = sorted({name.split("/")[0] for name in names}, key=lambda panel: panel != "generator")
    figure = Figure((5 * len(panels), 3.6), layout="constrained")
    for panel, axes in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
        for name in (name for name in names if name.startswith(f"{panel}/")):
            rows = [row for row in history if name in row]
            axes.plot([row["images"] for row in rows], [row[name] for row in rows], label=name.split("/")[1])
        axes.set(title=panel.capitalize(), xlabel="images", ylabel="loss")
        axes.legend(frameon=False)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(content := io.BytesIO(), format="png")
    return content.getvalue()


class Monitor:
    def __init__(self, run: Path, state: State, source: str) -> None:
        self.run, self.state, self.source = run, state, source
        self.console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
        self.bar = Progress(*columns, console=self.console, disable=not self.console.is_terminal)
        self.task = self.bar.add_task("starting", total=1)
        self.board = SummaryWriter(str(run / "tensorboard"), purge_step=state.position.images + 1)

    def __enter__(self) -> Self:
        self.bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.stop()
        self.board.close()

    def status(self) -> str:
        at = self.state.position
        left = f", {timedelta(seconds=round(at.seconds * (1 - at.done) / at.done))} left" if at.done else ""
        return f"{at.images:,} images, {at.images / at.seconds:.1f} a second{left}"

    def advance(self) -> None:
        self.bar.update(self.task, completed=self.state.position.done, description=self.status())

    def record(self, losses: dict[str, float]) -> None:
        for name, value in losses.items():
            self.board.add_scalar(name, value, self.state.position.images)

    def report(self, samples: Tensor, warnings: list[str]) -> None:
        images = self.state.position.images
        picture = marking.mark(sheet(samples), self.source, {"training images": images})
        marking.save(
            {self.run / "samples" / f"{images:09d}.jpg": picture, self.run / "samples.png": picture}, force=True
        )
        files.write(self.run / "losses.png", plot(self.state.history))
        losses = ", ".join(f"{name} {value:.3f}" for name, value in self.state.history[-1].items() if name != "images")
        self.console.print(f"{self.status()}: {losses}")
        for warning in warnings:
            self.console.print(f"warning: {warning}", style="yellow")
