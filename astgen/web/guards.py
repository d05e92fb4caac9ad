"""Security headers, Host validation, and limits on request bodies."""

import asyncio
import codecs
import reprlib
from collections.abc import Collection
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 256 * 1024  # holds the longest request, even if each character is two JSON escapes
BODY_TIMEOUT_SECONDS = 10.0
_CONTENT_SECURITY_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_SECURITY_HEADERS = [
    (b"content-security-policy", _CONTENT_SECURITY_POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-cache"),  # prevents a cached script from running against a newer server
]

_abbreviate_value = reprlib.Repr(maxlevel=2, maxstring=100, maxdict=10).repr


class SecurityMiddleware:
    """Adds the security headers, and rejects unknown host names.

    A web page can point its own name at this machine (DNS rebinding). It cannot do that with an IP address.
    """

    def __init__(self, app: ASGIApp, allowed_hosts: Collection[str]) -> None:
        self._app, self._allowed_hosts = app, {"localhost", *(name.lower() for name in allowed_hosts)}
        self._is_allowed_host = lru_cache(maxsize=16)(self._check_host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_SECURITY_HEADERS]
            await send(message)

        app = self._app
        if scope["type"] == "http" and not self._is_allowed_host(host := Headers(scope=scope).get("host", "")):
            error = f"Host {_abbreviate_value(host)} is not allowed; to allow it, start with --allow-host NAME"
            app = JSONResponse({"error": error}, 403)
        await app(scope, receive, send_with_headers)

    def _check_host(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._allowed_hosts or bool(ip_address(name))
        except ValueError:
            return False


async def read_json[M: BaseModel](request: Request, body_type: type[M]) -> M:
    """Reads the body of `request` and validates it as `body_type`. Raises HTTPException with a 4xx status."""
    # A cross-origin page can post forms and plain text, but JSON needs a CORS preflight, which is never approved.
    content_type = request.headers.get("content-type", "")
    if content_type.partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, f"Content-Type must be 'application/json', got {_abbreviate_value(content_type)}")
    try:
        return body_type.model_validate_json((await _read_body(request)).removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        raise _convert_validation_error(error, body_type) from None


def _convert_validation_error(error: ValidationError, body_type: type[BaseModel]) -> HTTPException:
    # A misspelled key also causes a "missing" error, but the unknown key is the more useful one to report.
    details = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
    if details["type"] == "json_invalid":
        return HTTPException(400, f"the body is not UTF-8 JSON: {details['ctx']['error']}")
    key = details["loc"][0] if details["loc"] else "the body"
    if details["type"] == "extra_forbidden":
        known_keys = ", ".join(body_type.model_fields)
        return HTTPException(422, f"unknown key {_abbreviate_value(key)}; the keys are: {known_keys}")
    message = f"{key}: {details['msg'][0].lower()}{details['msg'][1:]}"
    if details["type"] != "missing":
        message += f", got {_abbreviate_value(details['input'])}"
    return HTTPException(422, message)


async def _read_body(request: Request) -> bytes:
    _check_body_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_body_size(len(body))
    except TimeoutError:
        message = f"the body did not arrive within the timeout of {BODY_TIMEOUT_SECONDS:g} s"
        raise HTTPException(408, message, {"Connection": "close"}) from None
    return bytes(body)


def _check_body_size(byte_count: int) -> None:
    if byte_count > MAX_BODY_BYTES:
        raise HTTPException(413, f"the body has at least {byte_count:,} bytes; the limit is {MAX_BODY_BYTES:,}")
