"""The app over HTTP. It sets no cookie, so another site's page can do nothing as a reader."""

import math
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import get_args

import cv2
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles

from corvet.domain.annotation import Rejection
from corvet.domain.read import Drawing, Read
from corvet.errors import CorvetError
from corvet.io.annotations.saves import Work
from corvet.io.images.decode import decode
from corvet.io.images.film import stretch
from corvet.labelling.app.access import Person, identify
from corvet.labelling.app.desk import Desk, Receipt, Wish
from corvet.labelling.app.queues import Assignment
from corvet.util.listening import HEADERS

MAX_BODY = 1_000_000
POLICY = "default-src 'self'; img-src blob: data:; frame-ancestors 'none'"


def make_app(desk: Desk, people: dict[str, Person]) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        request.state.person = identify(people, request.headers.get("authorization", ""))
        response = _refusal(request) or await answer(request)
        response.headers.update(HEADERS | {"Content-Security-Policy": POLICY})
        return response

    @app.exception_handler(CorvetError)
    @app.exception_handler(OSError)
    def explain(request: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), 507 if isinstance(error, OSError) else 400)

    @app.exception_handler(RequestValidationError)
    def misshapen(request: Request, error: RequestValidationError) -> Response:
        return PlainTextResponse(f"The request is not valid: {error.errors()[0]['msg']}", 422)

    @app.get("/api/setup")
    def setup(request: Request) -> dict[str, object]:
        protocol = desk.study.protocol
        return {
            **request.state.person._asdict(),
            "saved": desk.plan.standings.count(request.state.person.name),
            "protocol": protocol,
            "kinds": protocol.kinds,
            "rejections": get_args(Rejection),
            "synthetic": desk.plan.cohort.manifest.synthetic,
        }

    @app.post("/api/next")
    def next_task(request: Request, wish: Wish) -> Assignment | None:
        return desk.next(request.state.person, wish)

    @app.post("/api/save")
    def save(request: Request, work: Work) -> Receipt:
        return desk.save(request.state.person, work)

    @app.post("/api/count-ahead/{image}")
    def count_ahead(image: str, drawing: Drawing) -> None:
        desk.count_ahead(image, drawing)

    @app.post("/api/measure/{image}")
    def measure(image: str, drawing: Drawing) -> dict[str, str]:
        protocol = desk.study.protocol
        wanted = protocol.landmarks if drawing.points else protocol.regions
        outlined = {name for name, outline in drawing.regions.items() if len(outline) > 2}
        drawn = set(drawing.points) or outlined
        if not wanted or drawn != wanted.keys():
            return {}
        read = Read(**dict(drawing), reader="", shown="unknown", time=None, shape=desk.size(image))
        values = {n: value for n, value in read.indices(protocol).items() if math.isfinite(value)}
        return {protocol.indices[n].title: protocol.text(value, n) for n, value in values.items()}

    @app.get("/api/images/{image}")
    def picture(image: str) -> Response:
        desk.size(image)  # raises unless this names one of the study's images
        grey = stretch(decode(desk.study.image(image)).pixels)
        jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 97])[1]
        return Response(jpeg.tobytes(), media_type="image/jpeg")

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def _refusal(request: Request) -> Response | None:
    if not request.scope["path"].startswith("/api/"):
        return None
    if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        return PlainTextResponse("Requests from other sites are refused.", 403)
    if not request.state.person:
        return PlainTextResponse("Open the whole link that `corvet review` printed for you.", 401)
    if (
        "transfer-encoding" in request.headers
        or int(request.headers.get("content-length", 0)) > MAX_BODY
    ):
        return PlainTextResponse(f"A request must state a size of {MAX_BODY:,} bytes or less.", 413)
    return None
