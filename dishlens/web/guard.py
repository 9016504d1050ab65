"""Who may ask: no other site's pages, and off loopback nobody without the token."""

import hashlib
import hmac
import ipaddress
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.types import ASGIApp

from dishlens.web.layout import failure

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
READING = ("GET", "HEAD")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard(BaseHTTPMiddleware):
    """Stands before every route. A route that sets one of `HEADERS` itself keeps its own value."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        super().__init__(app)
        self._digest = _digest(token) if token else ""
        # Cookies are shared among a host's ports, so two servers need two names.
        self._cookie = f"dishlens-{_digest(self._digest)[:8]}"

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = self._intercept(request) or await call_next(request)
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _intercept(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if request.method in READING and (path in ("/health", "/healthz") or path.startswith("/static/")):
            return None
        if request.method not in READING and _is_from_another_site(request):
            return failure(request, 403, "Pages of other sites cannot post here.")
        if self._digest:
            return self._demand_token(request)
        # Another site can point its own name at 127.0.0.1. Its pages then count as ours, but for this header.
        if not is_loopback(_host_name(request)):
            return failure(request, 403, "Open this as localhost. To use another name, set DISHLENS_TOKEN.")
        return None

    def _demand_token(self, request: Request) -> Response | None:
        if request.method in READING and self._accepts(_digest(request.query_params.get("token", "").strip())):
            return self._sign_in(request)
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if self._accepts(_digest(token) if scheme.lower() == "bearer" else request.cookies.get(self._cookie, "")):
            return None
        wrong = "That token is wrong. " if "token" in request.query_params else ""
        response = failure(request, 401, f"{wrong}Give the token that `dishlens serve` printed, or $DISHLENS_TOKEN.")
        response.headers["WWW-Authenticate"] = "Bearer"
        return response

    def _accepts(self, digest: str) -> bool:
        return hmac.compare_digest(digest.encode(), self._digest.encode())

    def _sign_in(self, request: Request) -> Response:
        """Move the token from the address, where it would be bookmarked and passed on, into a cookie."""
        path, query = quote(request.scope["path"].lstrip("/")), request.url.remove_query_params("token").query
        response = RedirectResponse(f"/{path}?{query}".removesuffix("?"), 303)
        response.set_cookie(self._cookie, self._digest, httponly=True, secure=request.url.scheme == "https")
        return response


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _host_name(request: Request) -> str:
    host = request.headers.get("host", "")
    name, _, port = host.rpartition(":")
    return name if port.isdigit() else host


def _is_from_another_site(request: Request) -> bool:
    """Browsers send one of these headers with every post, and pages cannot forge them. Scripts send neither."""
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
