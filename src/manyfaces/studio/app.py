"""The HTTP API and the page."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import JSONResponse

from manyfaces import turning
from manyfaces.editing import asking
from manyfaces.errors import SettingError
from manyfaces.models import folder
from manyfaces.models.folder import Model
from manyfaces.output import marking
from manyfaces.output.files import StrPath
from manyfaces.photo.reading import read
from manyfaces.studio import replies, retouching
from manyfaces.studio.lanes import MAX_UPLOAD, Lane
from manyfaces.studio.sitting import Sitting
from manyfaces.web import site

PAGE = Path(__file__).parent / "page"
PORT = 8724  # the same port each time, so that bookmarks last


def create(models: Iterable[StrPath] = ()) -> FastAPI:
    """The studio, with the embedded models but for each kind that a given folder holds."""
    given = [folder.load(("portraits", *asking.KINDS), path) for path in models]
    folders = {model.kind: model.folder for model in given}
    painter = folders.pop("portraits", None)
    editor = folder.load("editor", folders.pop("editor", None))
    return site.create("the studio", _api(painter, editor, [*folders.values()]), PAGE)


def _api(painter: Path | None, editor: Model, turners: list[StrPath]) -> APIRouter:
    api, quick, slow = APIRouter(), Lane(), Lane()  # a slider never waits behind a photo
    first, turner = Sitting({}, painter), folder.choose(turning.KINDS, turners)["views"]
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
                "edit": {"model": editor.id, "controls": retouching.controls(editor)},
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
        return await quick.run(request, lambda _: replies.file(face.draw()))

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

    @api.post("/photo/edit")
    @api.post("/photo/edit.png")
    @api.post("/photo/edit.jpg")
    async def photo_edit(request: Request, face: int = 1, hair: str = "true") -> Response:
        if hair not in ("true", "false"):
            raise SettingError(f"hair must be true or false, not {hair!r}")
        age, smile, from_age = map(request.query_params.get, ("age", "smile", "from_age"))
        models = [editor.folder, *turners]
        order = asking.Order(age=age, smile=smile, from_age=from_age, face=face, hair=hair == "true", model=models)
        if format := marking.FORMATS.get(Path(request.url.path).suffix):
            return await slow.run(request, lambda body: replies.file(retouching.whole(body, order), format))
        return await slow.run(request, lambda body: JSONResponse(retouching.before_and_after(body, order)))

    return api
