"""The HTTP routes."""

import asyncio
import mimetypes
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

import astgen
from astgen.web.batching import Batcher, QueueFullError
from astgen.web.catalog import ServedModel
from astgen.web.guards import SecurityMiddleware, read_json
from astgen.web.inference import EncodedResponse
from astgen.web.messages import (
    ErrorResponse,
    ExplainRequest,
    ExplainResponse,
    GenerateRequest,
    GenerateResponse,
    ModelSummary,
)
from astgen.web.tools import LARGE_TOOLS_ADVICE, MAX_TOOLS_CHARACTERS
from astgen.web.workers import LocalWorker, Worker

_STATIC_DIRECTORY = Path(__file__).with_name("static")


def create_app(
    catalog: Sequence[ServedModel], allowed_hosts: Collection[str] = (), extra_workers: Sequence[Worker] = ()
) -> FastAPI:
    """Creates the ASGI application.

    Args:
        catalog: The models to serve. The first is the default.
        allowed_hosts: Names that the Host header may have, in addition to localhost and IP addresses.
        extra_workers: Workers in addition to the one in this process.
    """
    summaries = [served_model.summary for served_model in catalog]  # loads all models that are not deferred
    batcher = Batcher([LocalWorker(), *extra_workers])
    # FastAPI's documentation pages load scripts from other sites.
    app = FastAPI(title="astgen", version=astgen.__version__, docs_url=None, redoc_url=None)
    app.add_middleware(SecurityMiddleware, allowed_hosts=allowed_hosts)

    async def handle_request(http_request: Request, request_type: type[GenerateRequest]) -> Response:
        request = await read_json(http_request, request_type)
        served_model = _select_model(catalog, request)
        try:
            future = batcher.submit(http_request.client.host if http_request.client else "", served_model, request)
        except QueueFullError as error:
            raise HTTPException(429, f"{error}; try again", {"Retry-After": "1"}) from None
        return _to_http_response(await _wait_for_response(http_request, future))

    @app.post("/api/generate", operation_id="generate", **_describe_route(GenerateRequest, GenerateResponse))
    async def generate(http_request: Request) -> Response:
        """Returns the candidates for a request."""
        return await handle_request(http_request, GenerateRequest)

    @app.post("/api/explain", operation_id="explain", **_describe_route(ExplainRequest, ExplainResponse))
    async def explain(http_request: Request) -> Response:
        """Returns the candidates for a request, with the tree and the derivation of one of them."""
        return await handle_request(http_request, ExplainRequest)

    @app.get("/api/models", operation_id="models", response_model=list[ModelSummary])
    async def list_models() -> Response:
        """Returns the models that a request can name. The first is the default."""
        return _to_http_response(EncodedResponse.from_content(summaries))

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def get_playground() -> Response:
        return FileResponse(_STATIC_DIRECTORY / "index.html")

    @app.exception_handler(HTTPException)
    async def handle_http_error(_: Request, error: HTTPException) -> Response:
        response = EncodedResponse.from_content(ErrorResponse(error.detail), error.status_code)
        return _to_http_response(response, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def handle_disconnect(_: Request, __: ClientDisconnect) -> Response:
        return Response(status_code=400)  # never delivered: the connection is closed

    # The Windows registry may map .js to text/plain, which browsers do not execute.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=_STATIC_DIRECTORY))
    return app


def _select_model(catalog: Sequence[ServedModel], request: GenerateRequest) -> ServedModel:
    """Returns the model for `request`. Raises HTTPException if there is none, or if `request.tools` is too large."""
    matches = catalog
    if request.model is not None:
        name = request.model.casefold()
        matches = [entry for entry in catalog if entry.name.casefold() == name]
        if not matches:
            names = ", ".join(entry.name for entry in catalog)
            raise HTTPException(404, f"there is no model '{request.model}' here; the models are: {names}")
    if request.tools_json is None:
        return matches[0]
    if len(request.tools_json) > MAX_TOOLS_CHARACTERS:
        size = f"{len(request.tools_json):,} characters as compact JSON; the limit is {MAX_TOOLS_CHARACTERS:,}"
        raise HTTPException(413, f"tools: has {size}; {LARGE_TOOLS_ADVICE}")
    if served_model := next((entry for entry in matches if entry.summary.accepts_tools), None):
        return served_model
    summary = matches[0].summary
    reason = "does not accept tools" if summary.tools is None else "has a fixed list of tools"
    names = ", ".join(entry.name for entry in catalog if entry.summary.accepts_tools) or "none"
    raise HTTPException(422, f"tools: the model '{summary.name}' {reason}; the models that accept them are: {names}")


async def _wait_for_response(http_request: Request, future: asyncio.Future[EncodedResponse]) -> EncodedResponse:
    """Returns the result of `future`. If the client disconnects first, cancels it and raises ClientDisconnect."""
    # After the body, the only ASGI message is http.disconnect.
    disconnect: asyncio.Future[Any] = asyncio.ensure_future(http_request.receive())
    disconnect.add_done_callback(lambda _: future.cancel())
    try:
        return await future
    except asyncio.CancelledError:
        if disconnect.done():
            raise ClientDisconnect from None
        raise
    finally:
        disconnect.cancel()


def _describe_route(request_type: type[GenerateRequest], response_type: type[GenerateResponse]) -> dict[str, Any]:
    """Returns a route's OpenAPI arguments. FastAPI cannot infer them, because `read_json` parses the body."""
    body = {"required": True, "content": {"application/json": {"schema": request_type.model_json_schema()}}}
    errors = {"4XX": {"model": ErrorResponse, "description": "Rejected"}}
    return {"response_model": response_type, "responses": errors, "openapi_extra": {"requestBody": body}}


def _to_http_response(response: EncodedResponse, headers: Mapping[str, str] | None = None) -> Response:
    return Response(response.body, response.status, headers, "application/json")
