"""One static page on a small HTTP API, whose errors are one line of JSON."""

import mimetypes
from functools import partial
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from manyfaces.errors import ManyfacesError, ModelError
from manyfaces.web.guard import Guard, error

mimetypes.add_type("text/javascript", ".js")  # some Windows registries say text/plain, and browsers then refuse it


def create(name: str, api: APIRouter, page: Path, public: bool = False) -> FastAPI:
    """`api` under /api, and the files of `page` beside the shared ones. `name` and `public` are as for `Guard`."""
    # FastAPI's documentation pages come from a CDN, and the environment can switch its telemetry on.
    app = FastAPI(
        openapi_url=None, telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False}
    )
    app.include_router(api, prefix="/api")
    app.mount("/", StaticFiles(directory=page, packages=[("manyfaces.web", "page")], html=True))
    app.add_middleware(Guard, name, public)
    for kind in (ManyfacesError, HTTPException, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, partial(_explain, name))
    return app


async def _explain(name: str, request: Request, fault: Exception) -> Response:
    match fault:
        case ManyfacesError():
            return error(500 if isinstance(fault, ModelError) else 400, str(fault).removeprefix("the photo: "))
        case HTTPException(status_code=404 | 405):
            return error(fault.status_code, f"{name} has no {request.method} {request.url.path}")
        case HTTPException():
            return error(fault.status_code, fault.detail)
        case RequestValidationError():
            first = fault.errors()[0]
            return error(400, f"{first['loc'][-1]} must be a whole number, not {first['input']!r}")
        case ClientDisconnect():
            return error(400, "the request was withdrawn")
    return error(500, f"{name} failed; the terminal that runs it shows why")
