"""Requests take turns, so that memory does not grow with their number."""

import asyncio
import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fastapi import HTTPException, Request, Response
from starlette.requests import ClientDisconnect

MAX_UPLOAD = 50_000_000  # bytes
PATIENCE = 60  # seconds that one upload may hold its lane
TOO_LARGE = f"the photo is too large: the limit is {MAX_UPLOAD // 10**6} MB"


class Lane:
    """Does one job at a time, on a thread of its own. A body is not read until its turn comes."""

    def __init__(self) -> None:
        self._turn, self._thread = asyncio.Lock(), ThreadPoolExecutor(1)

    async def run(self, request: Request, job: Callable[[bytes], Response]) -> Response:
        """The job's reply to the request's body. The job is skipped if nobody waits for it any longer."""
        if int(request.headers.get("content-length", 0)) > MAX_UPLOAD:
            raise HTTPException(413, TOO_LARGE)
        async with self._turn:
            body = await _read(request)
            if await request.is_disconnected():
                raise ClientDisconnect
            return await asyncio.wrap_future(self._thread.submit(job, body))


async def _read(request: Request) -> bytes:
    body = io.BytesIO()
    try:
        async with asyncio.timeout(PATIENCE):
            async for chunk in request.stream():
                if body.tell() + len(chunk) > MAX_UPLOAD:
                    raise HTTPException(413, TOO_LARGE)
                body.write(chunk)
    except TimeoutError:
        raise HTTPException(408, f"the photo did not arrive within {PATIENCE} seconds") from None
    return body.getvalue()
