"""What tells a reader about a set: its data card and its overview sheet."""

import shlex
from pathlib import Path

from PIL import Image

from manyfaces.errors import OutputError
from manyfaces.models import folder
from manyfaces.output import files, marking, sheets
from manyfaces.sets.plan import Plan, Slot
from manyfaces.sets.store import PAIRS, SETTINGS

CARD, OVERVIEW = "README.md", "overview.png"
TILE, MOST_ROWS, MOST_COLUMNS = 96, 6, 30

_TEXT = """\
---
pretty_name: Balanced synthetic faces
tags: [synthetic, faces, manyfaces]
configs:
- config_name: default
  data_files:
{data_files}
---

# Balanced synthetic faces

{images:,} synthetic images, drawn by manyfaces with model `{model}`. Each is marked as generated in its XMP metadata.

![The first identities]({overview})

| Split | Identities | Cells | Images of an identity in a cell | Images |
|---|---|---|---|---|
{sizes}

No identity is in two splits. Load the set with `datasets.load_dataset("imagefolder", data_dir=FOLDER)`.

## Labels

Each split's `metadata.csv` has the columns {columns}.
An identity is one seed, drawn in every cell. `manyfaces portrait` redraws a row from its seed, variety and attributes.
{notes}
## How it was made

```sh
{command}
```

`{settings}` holds the same settings and the id of each model. A higher `--identities` extends the set.

## Limits

- Labels are what the generator was asked for, not what anyone saw in the image. Its groups are coarse, and follow the
  labels of its training data.
- The faces carry that data's biases and the generator's flaws. Confirm a finding on real photos.
- One identity's images are not independent: resample identities, not images, for error bars.
- A generated face may resemble a real person by chance.

## Licence

The terms of the model's weights: {licence}
"""
_NOTES = {
    "background": "Portraits are cut out and laid on {background}.",
    "views": "A row with a `view` is that portrait turned by a second network, on white; its pose columns describe the"
    " portrait.",
    "pairs": f"`{PAIRS}/` lists pairs of images from one cell: `same` is 1 for one identity, and 0 for two.",
}


def write(root: Path, plan: Plan) -> None:
    files.write(root / OVERVIEW, marking.encode(_overview(root, plan)))
    files.write(root / CARD, _text(plan).encode())


def _text(plan: Plan) -> str:
    settings, sizes, cells = plan.settings(), plan.sizes(), len(plan.design.cells)
    return _TEXT.format(
        data_files="\n".join(f"  - split: {split}\n    path: {split}/**" for split in sizes),
        images=plan.identities * len(plan.slots),
        model=plan.model.id,
        overview=OVERVIEW,
        sizes="\n".join(
            f"| {split} | {size:,} | {cells} | {plan.per_cell} | {size * len(plan.slots):,} |"
            for split, size in sizes.items()
        ),
        columns=", ".join(f"`{name}`" for name in next(plan.rows(0))),
        notes="".join(note.format(**settings) + "\n" for name, note in _NOTES.items() if settings[name]),
        command=shlex.join(_command(plan)),
        settings=SETTINGS,
        licence=plan.model.card.get("licence", "its card names none; ask its maker"),
    )


def _command(plan: Plan) -> list[str]:
    words = ["manyfaces", "dataset", "-o", "FOLDER", f"--identities={plan.identities}", f"--seed={plan.seed}"]
    for name, values in plan.design.values.items():
        if values != plan.design.layout.axes.get(name):
            words += ["--set", f"{name}={','.join(map(str, values))}"]
    options = {
        f"--variety={plan.variety}": True,
        f"--shots={plan.design.shots}": plan.design.shots > 1,
        "--views": plan.views,
        f"--background={plan.background}": plan.background,
        f"--splits={','.join(map(str, plan.shares))}": plan.shares[0] < 100,
        f"--pairs={plan.pairs}": plan.pairs,
        f"--format={plan.suffix[1:]}": plan.suffix != ".png",
        f"--size={plan.settings().get('size')}": "size" in plan.settings(),
        **{
            f"--model={'MODEL' if kind == 'portraits' else kind.upper()}": model.folder.parent
            != folder.EMBEDDED.resolve()
            for kind, model in plan.models.items()
        },
    }
    return words + [option for option, used in options.items() if used]


def _overview(root: Path, plan: Plan) -> Image.Image:
    """The first identities, with all their images if those fit in a row, or else with one from each cell."""
    whole = plan.per_cell > 1 and len(plan.slots) <= MOST_COLUMNS
    slots, shown = plan.slots[:: 1 if whole else plan.per_cell], range(min(plan.identities, MOST_ROWS))

    def heading(slot: Slot) -> list[str]:
        face = [f"face {slot.face % plan.design.per_cell + 1}"] if plan.design.per_cell > 1 else []
        view = [slot.view or "portrait"] if plan.views else []
        return [sheets.title(word) for word in (*slot.cell, *(face + view if whole else ()))]

    page = sheets.sheet(
        [[_tile(root / plan.folder(number) / slot.name) for slot in slots] for number in shown],
        [heading(slot) for slot in slots],
        [f"Seed {plan.seed + number}" for number in shown],
        f"Synthetic faces, drawn by manyfaces with model {plan.model.id}: {len(shown)} of {plan.identities:,} seeds.",
    )
    return marking.mark(page, marking.GENERATED, plan.settings())


def _tile(path: Path) -> Image.Image:
    try:
        with Image.open(path) as image:
            return image.resize((TILE, TILE), Image.Resampling.LANCZOS)
    except (OSError, SyntaxError) as error:
        raise OutputError(f"{path} is damaged; delete it, and the same command draws it again") from error
