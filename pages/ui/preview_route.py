"""The HTTP route that refits during a drag, without a rerun. The handlers are in preview.py."""

import asyncio
import gzip
import json
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from pages.ui import assets

MAX_REQUEST_BYTES = 500_000
SLOW_REQUEST_CPU_SECONDS = 0.05
CONGESTED_QUEUE_LENGTH = 3  # from this many queued requests, a preview uses the fastest solver

# (request payload, is_congested) -> the JSON that `Board.update` takes in the browser
PreviewHandler = Callable[[dict[str, Any], bool], str]


@dataclass(eq=False)
class PreviewHandlers:
    """One session's handlers. They are freed with its cache, the only lasting strong reference."""

    by_board: dict[str, PreviewHandler] = field(default_factory=dict)
    is_busy: bool = False  # a request is queued or running
    is_slow: bool = False  # the last request took more than SLOW_REQUEST_CPU_SECONDS


_handlers_by_token: WeakValueDictionary[str, PreviewHandlers] = WeakValueDictionary()
# A session has one request at a time, so a queue serves the sessions round-robin. Slow requests
# have a separate queue, or one session with 100,000 rows would delay all others.
_executors = {is_slow: ThreadPoolExecutor(1, "refit") for is_slow in (False, True)}
_queue_lengths = Counter[bool]()


def register_handlers(token: str, handlers: PreviewHandlers) -> None:
    """Store a weak reference to a session's `handlers`, to serve preview requests with `token`.

    `token` is a secret that only that session's browser tab knows.
    """
    _handlers_by_token[token] = handlers


def build_route() -> Route:
    """Return the POST route that dispatches a request by its `token` and `board` fields."""
    return Route(assets.get_route_path("refit"), _dispatch_request, methods=["POST"])


async def _dispatch_request(request: Request) -> Response:
    """Return the JSON response of the handler for `request`'s token and board, or a 4xx status."""
    try:
        payload = json.loads(await _read_body(request))
        handlers = _handlers_by_token.get(payload["token"])
        handler = handlers.by_board.get(payload["board"]) if handlers else None
    except (ValueError, KeyError, TypeError, RecursionError, ClientDisconnect):
        return Response(status_code=400)
    if not (handlers and handler):
        return Response(status_code=404)
    if handlers.is_busy:
        return Response(status_code=429)
    is_slow, handlers.is_busy = handlers.is_slow or bool(payload.get("allow_large_data")), True
    is_congested = _queue_lengths[is_slow] >= CONGESTED_QUEUE_LENGTH
    _queue_lengths[is_slow] += 1

    def run_handler() -> bytes:
        start_time = time.thread_time()
        response_json = handler(payload, is_congested)
        handlers.is_slow = time.thread_time() - start_time > SLOW_REQUEST_CPU_SECONDS
        return response_json.encode()

    try:
        body = await asyncio.wrap_future(_executors[is_slow].submit(run_handler))
    except ValueError:
        return Response(status_code=400)
    finally:
        _queue_lengths[is_slow] -= 1
        handlers.is_busy = False
    headers = {"Cache-Control": "no-store", **assets.get_encoding_headers(request)}
    if "Content-Encoding" not in headers and "gzip" in request.headers.get("Accept-Encoding", ""):
        # Streamlit's compression level would take 10% of a preview's time to save 10% of the bytes.
        body, headers["Content-Encoding"] = gzip.compress(body, 1), "gzip"
    return Response(body, media_type="application/json", headers=headers)


async def _read_body(request: Request) -> bytes:
    """Return the body of `request`; raise ValueError if it exceeds `MAX_REQUEST_BYTES`."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise ValueError(f"The request body exceeds {MAX_REQUEST_BYTES} bytes.")
    return body
