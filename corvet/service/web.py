"""The routes. An upload lies in a private temporary file until it is answered, and nowhere else."""

import asyncio
import math
import secrets
import tempfile
from base64 import b64encode
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from corvet.errors import CorvetError
from corvet.inference.batch import measure_file
from corvet.inference.overlay import overlay
from corvet.reports.film_page import film_page
from corvet.reports.pages import page, render
from corvet.service.limits import MAX_WAITING, UPLOAD_SECONDS, Allowance
from corvet.service.source import Source
from corvet.util.listening import HEADERS
from corvet.util.parallel import WORKERS

USER = "corvet"
FIELDS_OF_A_FORM = 4


@dataclass(frozen=True)
class Rules:
    max_bytes: int
    a_minute: int
    password: str | None
    ignore_tags: tuple[str, ...]


def make_app(source: Source, rules: Rules) -> FastAPI:
    app = FastAPI(openapi_url=None)
    pool = ThreadPoolExecutor(WORKERS)
    allowance = Allowance(rules.a_minute)
    places = asyncio.Semaphore(MAX_WAITING)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = _refusal(request, rules, allowance) or await answer(request)
        response.headers.update(HEADERS | {"X-Frame-Options": "DENY"})
        return response

    @app.exception_handler(HTTPException)
    def refuse(request: Request, error: HTTPException) -> Response:
        return _error(error.status_code, error.detail)

    @app.exception_handler(CorvetError)
    @app.exception_handler(OSError)
    def fail(request: Request, error: Exception) -> Response:
        return _error(503, str(error))

    @app.get("/")
    def form() -> Response:
        model, version = source.current()
        body = render(
            __file__,
            protocol=model.protocol,
            version=version,
            most=rules.max_bytes,
            notice=model.notice,
        )
        return HTMLResponse(page(body, title="Measure a radiograph", synthetic=model.synthetic))

    @app.get("/health")
    def health() -> dict[str, object]:
        model, version = source.current()
        return {
            "version": version,
            "protocol": model.protocol.name,
            "synthetic": model.synthetic,
            "notice": model.notice,
        }

    @app.post("/predict")
    @app.post("/page")
    async def predict(request: Request) -> Response:
        if places.locked():
            return _error(503, "Too many films are waiting. Try again.", {"Retry-After": "5"})
        async with places, _upload(request) as (path, breed):
            job = pool.submit(_answer, source, rules, path, breed, request.url.path == "/page")
            return await asyncio.wrap_future(job)

    return app


def _answer(source: Source, rules: Rules, path: Path, breed: str, as_page: bool) -> Response:
    model, version = source.current()
    measured = measure_file(model, path, ignore_tags=rules.ignore_tags, breed=breed)
    status = 422 if "unreadable" in measured.prediction.flags else 200
    if not as_page:
        return JSONResponse(measured.answer() | {"version": version}, status)
    pixels = measured.pixels
    by = "the starter" if model.notice else "a model folder"
    if version:
        by = f"version {version}"
    jpeg = None if pixels is None else overlay(pixels, measured.prediction, model.protocol)
    return HTMLResponse(film_page(measured, model, jpeg, title="Your radiograph", by=by), status)


@asynccontextmanager
async def _upload(request: Request) -> AsyncIterator[tuple[Path, str]]:
    """Save the request's body, or its form's one file, and yield that path and the breed."""
    breed = request.query_params.get("breed", "")
    with tempfile.NamedTemporaryFile() as file:
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                if request.headers.get("content-type", "").startswith("multipart/form-data"):
                    async with request.form(max_files=1, max_fields=FIELDS_OF_A_FORM) as form:
                        breed = str(form.get("breed", breed))
                        for part in form.values():
                            if isinstance(part, UploadFile):
                                while chunk := await part.read(1 << 20):
                                    file.write(chunk)
                else:
                    async for chunk in request.stream():
                        file.write(chunk)
        except TimeoutError, ClientDisconnect:
            raise HTTPException(408, f"An upload must arrive within {UPLOAD_SECONDS} s.") from None
        except ValueError:
            raise HTTPException(400, "The form cannot be read. Send one file.") from None
        file.flush()
        yield Path(file.name), breed


def _refusal(request: Request, rules: Rules, allowance: Allowance) -> Response | None:
    headers = request.headers
    posting = request.method == "POST"
    given = headers.get("authorization", "").encode()
    wanted = b"Basic " + b64encode(f"{USER}:{rules.password}".encode())
    if rules.password and not secrets.compare_digest(given, wanted):
        return _error(401, "Give the password.", {"WWW-Authenticate": 'Basic realm="Corvet"'})
    if posting and headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        return _error(403, "Requests from other sites are refused.")
    if posting and (wait := allowance.wait(request.client.host if request.client else "")):
        reason = f"Over {rules.a_minute} requests a minute. Slow down."
        return _error(429, reason, {"Retry-After": str(math.ceil(wait))})
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > rules.max_bytes:
        return _error(413, f"An upload must state a size of {rules.max_bytes:,} bytes or less.")
    return None


def _error(status: int, reason: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": reason}, status, headers)
