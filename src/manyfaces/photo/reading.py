"""Reads a photo, however it was saved, as upright sRGB pixels with no metadata."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import Image, ImageCms, UnidentifiedImageError

from manyfaces.errors import PhotoError
from manyfaces.output.files import StrPath
from manyfaces.photo.frame import Square, on_white

PhotoLike = StrPath | bytes | Image.Image | NDArray[Any]

MAX_PIXELS = 200_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "JPEG2000", "PPM")
SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".heic", ".heif", ".hif", ".avif", ".tif", ".tiff"}
SUFFIXES |= {".bmp", ".gif", ".jp2", ".ppm", ".pgm"}
_TURNS = dict(  # by EXIF orientation
    enumerate(
        ("FLIP_LEFT_RIGHT", "ROTATE_180", "FLIP_TOP_BOTTOM", "TRANSPOSE", "ROTATE_270", "TRANSVERSE", "ROTATE_90"), 2
    )
)

pi_heif.register_heif_opener()
_SRGB = ImageCms.createProfile("sRGB")
_limit_lock = threading.Lock()


@dataclass(frozen=True)
class Photo:
    """`pixels` may still be in the photo's own colour space: converting only the parts that are used is far quicker."""

    name: str
    pixels: Image.Image
    to_srgb: ImageCms.ImageCmsTransform | None = None
    shrink: float = 1  # the file's pixels for each of these
    profile: bytes | None = None  # the colour profile of `pixels`, where they need `to_srgb`
    layered: Image.Image | None = None  # as RGBA, if it has transparency and was not shrunk

    def cut(self, square: Square, size: int) -> Image.Image:
        """As `Square.cut`."""
        cut = square.cut(self.pixels, size)
        if self.to_srgb:
            inside, cut = cut.getchannel("A"), self._convert(cut.convert("RGB"))
            cut.putalpha(inside)
        return cut

    def within(self, side: int) -> Image.Image:
        """The whole photo, no longer than `side` either way."""
        scale = min(1, side / max(self.pixels.size))
        width, height = (max(1, round(n * scale)) for n in self.pixels.size)
        return self._convert(self.pixels.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=1.5))

    def _convert(self, image: Image.Image) -> Image.Image:
        image = self.to_srgb.apply(image) if self.to_srgb else image
        image.info = {}
        return image

    def error(self, cause: str) -> PhotoError:
        return PhotoError(f"{self.name}: {cause}")


def read(source: PhotoLike | Photo, enough: int = 3600) -> Photo:
    """A photo from a path, a file's bytes, a Pillow image or an array. One that is at least twice as long as `enough`
    pixels is shrunk as it is read."""
    if isinstance(source, Photo):
        return source
    name = (
        os.fspath(source) if isinstance(source, str | os.PathLike) else getattr(source, "filename", "") or "the photo"
    )
    try:
        if isinstance(source, np.ndarray):
            return _settle(name, _from_array(source), enough)
        if isinstance(source, Image.Image):
            return _settle(name, source, enough)
        if isinstance(source, bytes):
            return _decode(name, io.BytesIO(source), enough)
        with Path(source).expanduser().open("rb") as file:
            return _decode(name, file if file.seekable() else io.BytesIO(file.read()), enough)
    except PhotoError as error:
        raise PhotoError(f"{name}: {error}") from None
    except UnidentifiedImageError as error:
        raise PhotoError(
            f"{name}: not a JPEG, PNG, WebP, HEIC or other known image, or damaged at its start"
        ) from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:  # each decoder has its own
        cause = (
            getattr(error, "strerror", None) or f"the image is truncated or damaged ({' '.join(str(error).split())})"
        )
        raise PhotoError(f"{name}: {cause[0].lower()}{cause[1:]}") from error


@contextmanager
def _our_pixel_limit() -> Iterator[None]:
    """Pillow's own limit is lower than MAX_PIXELS, and can only be set for the whole process."""
    with _limit_lock:
        theirs, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = theirs


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        size = f"{width} x {height} pixels ({width * height / 1e6:,.0f} megapixels)"
        raise PhotoError(
            f"it has {size}; the limit is {MAX_PIXELS // 10**6} megapixels" if width * height else "it is empty"
        )


def _decode(name: str, file: IO[bytes], enough: int) -> Photo:
    if not file.read(1):
        raise PhotoError("the file is empty")
    Image.init()
    with _our_pixel_limit():
        image = Image.open(file, formats=[kind for kind in FORMATS if kind in Image.OPEN])
        _check_size(*image.size)
        full = max(image.size)
        if (factor := full // enough) > 1:
            image.draft(None, (max(1, image.width // factor), max(1, image.height // factor)))
        if image.format == "TIFF":  # its decoder looks at the limit again
            image.load()
    return _settle(name, image, enough, full)


def _from_array(array: NDArray[Any]) -> Image.Image:
    array = array[..., 0] if array.ndim == 3 and array.shape[2] == 1 else array
    if not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise PhotoError(f"an array must be height x width, with 1, 3 or 4 channels last, not {array.shape}")
    _check_size(array.shape[1], array.shape[0])
    if array.dtype != np.uint8:
        white = 65535 if array.dtype.kind == "u" and array.itemsize == 2 else 1 if array.dtype.kind in "fb" else 255
        if array.dtype.kind not in "uifb" or not 0 <= array.min() <= array.max() <= white:
            raise PhotoError(f"pixels of type {array.dtype} must be numbers from 0 to {white}")
        array = (array * np.float32(255 / white)).round().astype(np.uint8)
    return Image.fromarray(array)


def _settle(name: str, image: Image.Image, enough: int, full: int | None = None) -> Photo:
    """Upright, 8-bit and opaque. The caller's image is left as it is."""
    _check_size(*image.size)
    image.load()  # a TIFF turns itself upright here, and drops its orientation tag
    full, exif, icc = full or max(image.size), image.getexif(), image.info.get("icc_profile")
    if image.mode[0] in "IF":  # Pillow's own conversion clips these instead of scaling them
        pixels = np.asarray(image)
        image = _from_array(pixels if image.mode == "F" else pixels.clip(0, 65535).astype(np.uint16))
    layered = image.convert("RGBA") if image.has_transparency_data else None
    if layered:
        image = on_white(layered).convert("L" if image.mode in ("L", "LA") else "RGB")
    elif image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if (factor := max(image.size) // enough) > 1:
        image, layered = image.reduce(factor), None
    if turn := _TURNS.get(exif.get(0x0112, 1)):
        image, layered = image.transpose(Image.Transpose[turn]), layered and layered.transpose(Image.Transpose[turn])
    to_srgb = _colour_transform(icc, image.mode) if icc else None
    if image.mode != "RGB":
        image, to_srgb = to_srgb.apply(image) if to_srgb else image.convert("RGB"), None
    return Photo(name, image, to_srgb, full / max(image.size), icc if to_srgb else None, layered)


def _colour_transform(icc: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(io.BytesIO(icc), _SRGB, mode, "RGB")
    except ImageCms.PyCMSError:  # a profile that is broken, or left over from another mode: viewers ignore it too
        return None
