"""Times the studio's real page in headless Chromium, and measures its memory under twenty simultaneous requests.

Needs the `test` extra, `chromium` on PATH, and Linux for the memory figures: python benchmarks/studio.py
"""

import io
import re
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright

import manyfaces

REPEATS, AT_ONCE = 15, 20
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

# Milliseconds from using a control to the first frame in which an image holds new pixels.
TIMER = """async ([control, value, watched]) => {
    const [input, image] = [control, watched].map((selector) => document.querySelector(selector));
    const changed = new Promise((done) => image.addEventListener("load", done, { once: true }));
    const start = performance.now();
    if (value === null) input.click();
    else Object.assign(input, { value }).dispatchEvent(new Event("input"));
    await changed;
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""


def time_page(page: Page) -> None:
    def report(name: str, control: str, values: list[float | None], watched: str, settle: bool) -> None:
        times = []
        for value in values:
            if settle:
                page.wait_for_selector("#grid:not(:has([aria-busy=true])) img[src]")
            times.append(page.evaluate(TIMER, [control, value, watched]))
        print(f"{name:<44}{statistics.median(times):6.0f} ms median, {max(times):.0f} ms worst")

    steps = range(REPEATS)
    report("slider to portrait", "#controls-age", [31 + n for n in steps], "#portrait", settle=True)
    report(
        "slider to portrait, while the grid is drawn",
        "#controls-yaw",
        [1 + n for n in steps],
        "#portrait",
        settle=False,
    )
    report("new face to first grid tile", "#new-face", [None] * REPEATS, "#grid img", settle=True)
    report("new face to last grid tile", "#new-face", [None] * 3, "#grid tbody tr:last-child td:last-child img", True)


def phone_photo() -> bytes:
    """A 12-megapixel JPEG of a generated face, on a wall grainy enough to give it a phone photo's file size."""
    wall = Image.fromarray(np.random.default_rng(0).integers(140, 170, (3000, 4000, 3), np.uint8))
    wall.paste(manyfaces.portrait(11, age=30, yaw=0, pitch=0, variety=0.4).resize((1200, 1200)), (1400, 900))
    wall.save(content := io.BytesIO(), "JPEG", quality=92)
    return content.getvalue()


def measure_memory(address: str, pid: int) -> None:
    def peak() -> str:
        kilobytes = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
        return f"{int(kilobytes) / 1024:6.0f} MiB peak"

    photo = phone_photo()
    with httpx.Client(base_url=address, timeout=600, trust_env=False) as client, ThreadPoolExecutor(AT_ONCE) as pool:
        print(f"{'portraits only':<44}{peak()}")
        for count in (1, AT_ONCE):
            start = time.perf_counter()
            for reply in pool.map(lambda _: client.post("api/photo/views", content=photo), range(count)):
                reply.raise_for_status()
            name = f"views of {count} x 12 megapixels at once"
            print(f"{name:<44}{peak()}, {time.perf_counter() - start:.1f} s")


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    command = [sys.executable, "-m", "manyfaces", "studio", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as studio:
        try:
            address = re.search(r"http\S+", studio.stdout.readline())[0]
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
                page.goto(f"{address}#portraits?seed=7&age=30&yaw=0")
                time_page(page)
            measure_memory(address, studio.pid)
        finally:
            studio.terminate()


if __name__ == "__main__":
    main()
