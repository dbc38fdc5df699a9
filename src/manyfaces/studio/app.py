"""The HTTP API and the page."""

import mimetypes
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from manyfaces import turning
from manyfaces.errors import ManyfacesError, ModelError
from manyfaces.models import folder
from manyfaces.output.files import StrPath
from manyfaces.photo.reading import read
from manyfaces.studio import replies
from manyfaces.studio.guard import Guard
from manyfaces.studio.lanes import MAX_UPLOAD, Lane
from manyfaces.studio.sitting import Sitting

PAGE = Path(__file__).parent / "page"

mimetypes.add_type("text/javascript", ".js")  # some Windows registries say text/plain, and browsers then refuse it


def create(models: Iterable[StrPath] = ()) -> FastAPI:
    """The studio, with the embedded models but for each kind that a given folder holds."""
    given = [folder.load(("portraits", "views", "finder", "matte"), path) for path in models]
    folders = {model.kind: model.folder for model in given}
    painter = folders.pop("portraits", None)
    # FastAPI's documentation pages come from a CDN, and the environment can switch its telemetry on.
    app = FastAPI(
        openapi_url=None, telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False}
    )
    app.include_router(_api(painter, [*folders.values()]), prefix="/api")
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    app.add_middleware(Guard)
    for kind in (ManyfacesError, HTTPException, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _explain)
    return app


def _api(painter: Path | None, turners: list[StrPath]) -> APIRouter:
    api, quick, slow = APIRouter(), Lane(), Lane()  # a slider never waits behind a photo
    first, turner = Sitting({}, painter), turning.choose_models(turners)["views"]
    first.draw()  # a damaged model fails now, and the first request finds it loaded

    def zipped(request: Request) -> bool:
        return request.url.path.endswith(".zip")

    @api.get("/about")
    async def about() -> Response:
        model = first.identity.model
        return JSONResponse(
            {
                "portraits": {"model": model.id, "size": model.size, "controls": first.controls()},
                "views": {"model": turner.id, "size": turner.size, "names": [*map(replies.labelled, turning.NAMES)]},
                "max_upload": MAX_UPLOAD,
            }
        )

    @api.get("/portrait")
    async def portrait(request: Request) -> Response:
        face = Sitting(request.query_params, painter)
        described = {"settings": face.settings, "command": face.command()}
        return await quick.run(request, lambda _: JSONResponse(described | {"image": replies.inline(face.draw())}))

    @api.get("/portrait.png")
    async def portrait_file(request: Request) -> Response:
        face = Sitting(request.query_params, painter)
        return await quick.run(request, lambda _: replies.png(face.draw()))

    @api.get("/portrait/grid")
    @api.get("/portrait/grid.zip")
    async def grid(request: Request) -> Response:
        face = Sitting(request.query_params, painter)
        return await slow.run(request, lambda _: replies.gallery(face.grid(), zipped(request)))

    @api.get("/portrait/views")
    @api.get("/portrait/views.zip")
    async def portrait_views(request: Request) -> Response:
        face = Sitting(request.query_params, painter)
        return await slow.run(
            request, lambda _: replies.gallery(turning.views(face.draw(), model=turners), zipped(request))
        )

    @api.post("/photo/faces")
    async def faces(request: Request) -> Response:
        def find(body: bytes) -> Response:
            photo = read(body)
            found = [asdict(face) for face in turning.find_faces(photo, model=turners)]
            width, height = (round(side * photo.shrink) for side in photo.pixels.size)
            return JSONResponse({"width": width, "height": height, "faces": found, "preview": replies.preview(photo)})

        return await slow.run(request, find)

    @api.post("/photo/views")
    @api.post("/photo/views.zip")
    async def photo_views(request: Request, face: int = 1, size: int | None = None) -> Response:
        def turn(body: bytes) -> Response:
            return replies.gallery(turning.views(body, face=face, size=size, model=turners), zipped(request))

        return await slow.run(request, turn)

    return api


async def _explain(request: Request, error: Exception) -> Response:
    match error:
        case ManyfacesError():
            return replies.error(500 if isinstance(error, ModelError) else 400, str(error).removeprefix("the photo: "))
        case HTTPException(status_code=404 | 405):
            return replies.error(error.status_code, f"the studio has no {request.method} {request.url.path}")
        case HTTPException():
            return replies.error(error.status_code, error.detail)
        case RequestValidationError():
            first = error.errors()[0]
            return replies.error(400, f"{first['loc'][-1]} must be a whole number, not {first['input']!r}")
        case ClientDisconnect():
            return replies.error(400, "the request was withdrawn")
    return replies.error(500, "the studio failed; the terminal that runs it shows why")
