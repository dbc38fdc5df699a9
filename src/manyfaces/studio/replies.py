"""Images as HTTP replies. Every synthetic image is encoded with its mark."""

import base64
import io
import zipfile
from typing import Any

from fastapi.responses import JSONResponse, Response
from PIL import Image

from manyfaces.output import marking, sheets
from manyfaces.output.gallery import Gallery
from manyfaces.photo.reading import Photo

PREVIEW = 960  # pixels


def file(image: Image.Image, format: str = "PNG") -> Response:
    return Response(marking.encode(image, format), media_type=f"image/{format.lower()}")


def inline(image: Image.Image, format: str = "PNG") -> str:
    return _data_url(format.lower(), marking.encode(image, format))


def preview(photo: Photo) -> str:
    """A small copy of a photo that any browser can show, whatever the file's format."""
    return plain(photo.within(PREVIEW))


def plain(image: Image.Image) -> str:
    """Part of a real photo, which gets no mark."""
    image.save(content := io.BytesIO(), "JPEG", quality=92)
    return _data_url("jpeg", content.getvalue())


def gallery(images: Gallery, zipped: bool) -> Response:
    """JSON of the images by name, or an archive of the files that the command line would write."""
    if not zipped:
        return JSONResponse({"images": {name: inline(image) for name, image in images.items()}})
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for path, image in images.files("").items():
            archive.writestr(path.name, marking.encode(image))
    return Response(content.getvalue(), media_type="application/zip")


def labelled(name: str, **more: Any) -> dict[str, Any]:
    return {"name": name, "label": sheets.title(name), **more}


def _data_url(format: str, content: bytes) -> str:
    return f"data:image/{format};base64,{base64.b64encode(content).decode()}"
