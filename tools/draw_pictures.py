"""Redraws the docs' pictures of faces with the embedded models, from the first seeds, so that none is picked.

Needs the `test` extra and `chromium` on PATH: python tools/draw_pictures.py docs/pictures
"""

import io
import re
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import manyfaces
from manyfaces.models import folder
from manyfaces.output import files, marking, sheets

ACROSS, SEEDS = 6, 18


def seeds() -> Image.Image:
    faces = [manyfaces.portrait(seed) for seed in range(SEEDS)]
    record = {"model": marking.record_of(faces[0])["model"]}
    rows = [faces[start : start + ACROSS] for start in range(0, SEEDS, ACROSS)]
    note = f"Synthetic faces, drawn by manyfaces from seeds 0 to {SEEDS - 1} with model {record['model']}."
    return marking.mark(sheets.sheet(rows, [[] for _ in range(ACROSS)], [], note), marking.GENERATED, record)


def studio() -> Image.Image:
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    command = [sys.executable, "-m", "manyfaces", "studio", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
            page = browser.new_page(viewport={"width": 1280, "height": 920})
            page.goto(f"{address}#portraits?seed=1")
            page.wait_for_selector("#grid:not(:has([aria-busy=true])) img[src]")
            shot = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
        finally:
            server.terminate()
    return marking.mark(shot, marking.GENERATED, marking.record_of(manyfaces.portrait(1)))


def main(out: Path) -> None:
    young = manyfaces.portrait(0, sex="female", age=25, race="white", size=2 * folder.load("portraits").size)
    pictures = {
        "sheet": manyfaces.grid(0).sheet(),
        "seeds": seeds(),
        "strip": manyfaces.views(manyfaces.portrait(0)).sheet(),
        "edit": manyfaces.edit(young, ages=[12, 45, 60, 78], from_age=25),
        "studio": studio(),
    }
    for name, picture in pictures.items():
        files.write(out / f"{name}.webp", marking.encode(picture, "WEBP", quality=88, lossless=False))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
