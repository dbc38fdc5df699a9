"""Encodes images with the XMP mark that says they are synthetic. No metadata of a photo is ever written."""

import io
import json
import math
import zlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from html import escape
from pathlib import Path
from typing import Any

from PIL import Image, PngImagePlugin

from manyfaces.errors import OutputError
from manyfaces.output import files

# IPTC's digital source types: drawn from nothing, made from a photo, or one of a set that mixes real and generated.
GENERATED = "trainedAlgorithmicMedia"
FROM_PHOTO = "compositeWithTrainedAlgorithmicMedia"
MIXED = "compositeSynthetic"

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
_LONGEST = {"JPEG": 65500, "WEBP": 16383}
_OPTIONS: dict[str, dict[str, Any]] = {
    "PNG": {"compress_level": 1, "compress_type": zlib.Z_RLE},  # faces barely compress, so searching harder is wasted
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"quality": 95},
}


def xmp(source: str, record: Mapping[str, object]) -> bytes:
    """An XMP packet with the source type, and `record` as JSON: what made the image."""
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/"'
        ' xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" xmlns:manyfaces="urn:manyfaces:1/">'
        f"<Iptc4xmpExt:DigitalSourceType>http://cv.iptc.org/newscodes/digitalsourcetype/{source}"
        "</Iptc4xmpExt:DigitalSourceType><xmp:CreatorTool>manyfaces</xmp:CreatorTool>"
        f"<manyfaces:Record>{escape(json.dumps(record), quote=False)}</manyfaces:Record>"
        '</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="r"?>'
    ).encode()


class MarkedImage(Image.Image):
    """A Pillow image whose own `save` writes the mark, as PNG, JPEG or WebP. So do its crops and resized copies."""

    def _new(self, im: Any) -> Image.Image:
        copy = super()._new(im)
        copy.__class__ = MarkedImage
        return copy

    def save(self, fp: Any, format: str | None = None, **params: Any) -> None:
        Image.Image.save(self, fp, format, **(_with_mark(self, params) if "xmp" in self.info else params))


def mark(image: Image.Image, source: str, record: Mapping[str, object]) -> Image.Image:
    """Replaces the image's metadata with the mark, in place, and returns it."""
    image.info = {"xmp": xmp(source, record), "manyfaces": dict(record)}
    image.__class__ = MarkedImage
    return image


def record_of(image: Image.Image) -> dict[str, Any]:
    """What `mark` recorded in an image that is still in memory; empty for any other."""
    return image.info.get("manyfaces", {}) if isinstance(image, MarkedImage) else {}


def _with_mark(image: Image.Image, params: dict[str, Any]) -> dict[str, Any]:
    chunks = PngImagePlugin.PngInfo()  # Pillow ignores `xmp` for PNG
    chunks.add_itxt("XML:com.adobe.xmp", image.info["xmp"].decode())
    chunks.chunks += [c for c in getattr(params.get("pnginfo"), "chunks", []) if c not in chunks.chunks]
    profile = {"icc_profile": image.info["icc_profile"]} if "icc_profile" in image.info else {}
    return {"xmp": image.info["xmp"], **profile, **params, "pnginfo": chunks}


def format_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise OutputError(f"{path}: the name must end in {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]


def encode(image: Image.Image, format: str = "PNG", **options: Any) -> bytes:
    """A marked image as the bytes of a file. JPEG has no transparency, and gets white in its place."""
    if max(image.size) > _LONGEST.get(format, math.inf):
        raise OutputError(f"a {format} file cannot be {max(image.size)} pixels long; use PNG")
    if format == "JPEG" and image.mode == "RGBA":
        flat, info = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image), image.info
        image = flat.convert("RGB")
        image.info = info
    Image.Image.save(image, content := io.BytesIO(), format, **_with_mark(image, _OPTIONS[format] | options))
    return content.getvalue()


def save(images: Mapping[Path, Image.Image], force: bool = False) -> None:
    """Writes marked images, each whole or not at all. Without `force`, writes none if one of the files exists."""
    files.refuse_existing(images, force)
    formats = [format_of(path) for path in images]
    with ThreadPoolExecutor(4) as pool:
        for path, content in zip(images, pool.map(encode, images.values(), formats), strict=True):
            files.write(path, content)
