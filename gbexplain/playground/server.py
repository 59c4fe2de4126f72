"""The playground on this machine. It serves three files from memory, and answers one address."""

import gc
import json
import multiprocessing
import signal
import threading
from collections.abc import Generator
from contextlib import closing, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import Connection
from typing import Any

from gbexplain.playground.respond import respond
from gbexplain.problem import InputError, limits

HOST = "127.0.0.1"
USUAL_PORT = 8642  # so that a bookmark still works tomorrow
_LARGEST_REQUEST = 8 * limits.PLAYGROUND_BYTES  # some files, before and after a change, in base64
_HEARTBEAT = 0.2  # seconds between lines, by which a page that has left is noticed
_KINDS = {"html": "text/html", "css": "text/css", "js": "text/javascript"}


def _work(pipe: Connection, first_request: str) -> None:
    """Each request gets any number of lines of progress, and then its last line."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends this

    def progress(done: int, total: int) -> None:
        pipe.send((json.dumps({"progress": [done, total]}), False))

    respond(first_request)  # which loads what the next will need
    gc.freeze()  # that stays to the end, so searching it for garbage would only cause pauses
    with suppress(EOFError, BrokenPipeError):
        while True:
            request = pipe.recv()
            try:
                line = f'{{"reply": {respond(request, progress)}}}'
            except Exception as error:  # a fault of ours must not end the playground
                line = json.dumps({"failure": f"{type(error).__name__}: {error}"})
            pipe.send((line, True))


class Worker:
    """A process of its own, since only ending a process can stop any work at once."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        lesson = json.dumps({"do": "view", "state": "data=house.csv", "open": ["base"]})
        self._process = context.Process(target=_work, args=(theirs, lesson), daemon=True)
        self._process.start()
        theirs.close()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()

    def lines(self, request: str) -> Generator[str, None, None]:
        """If the caller stops before the last, so does the work."""
        with self._turn:
            is_last = False
            try:
                self._pipe.send(request)
                while not is_last:
                    line, is_last = (
                        self._pipe.recv() if self._pipe.poll(_HEARTBEAT) else ("", False)
                    )
                    yield line
            except (EOFError, OSError):
                yield json.dumps({"failure": "The playground was stopped, or ran out of memory."})
            finally:
                if not is_last:
                    self.stop()
                    self._start()


class Server(ThreadingHTTPServer):
    allow_reuse_port = False

    def __init__(self, files: dict[str, str], port: int):
        self.files = {f"/{name}": text.encode(errors="replace") for name, text in files.items()}
        self.worker: Worker | None = None
        super().__init__((HOST, port), _Handler)
        self.worker = Worker()

    @classmethod
    def on(cls, files: dict[str, str], port: int | None) -> "Server":
        """With no port, on the usual one or else on any that is free."""
        try:
            return cls(files, USUAL_PORT if port is None else port)
        except OSError as error:
            if port is None:
                return cls(files, 0)
            raise InputError(f"Cannot listen on port {port}: {error.strerror}.") from None

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.server_port}/"

    def server_close(self) -> None:
        super().server_close()
        if self.worker:
            self.worker.stop()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 60
    disable_nagle_algorithm = True

    def _is_refused(self) -> bool:
        """Any site can make a browser send requests here, even under a host name of its own."""
        port = "" if self.server.server_port == 80 else f":{self.server.server_port}"
        host = self.headers.get("Host", "").lower()
        is_ours = (
            host in (HOST + port, "localhost" + port)
            and self.headers.get("Origin", f"http://{host}") == f"http://{host}"
        )
        is_from_elsewhere = self.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        is_a_link = self.command == "GET" and self.headers.get("Sec-Fetch-Dest") == "document"
        if is_ours and (is_a_link or not is_from_elsewhere):
            return False
        self.send_error(HTTPStatus.FORBIDDEN, explain="Only the playground's own page may ask")
        return True

    def _begin(self, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", "frame-ancestors 'none'")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()

    def do_GET(self) -> None:
        if self._is_refused():
            return
        path = self.path.partition("?")[0]
        path = "/index.html" if path == "/" else path
        if path not in self.server.files:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self._begin(_KINDS[path.rpartition(".")[2]])
        self.wfile.write(self.server.files[path])

    def do_POST(self) -> None:
        if self._is_refused():
            return
        length = self.headers.get("Content-Length", "")
        if self.path != "/respond":
            self.send_error(HTTPStatus.NOT_FOUND)
        elif self.headers.get_content_type() != "application/json":
            self.send_error(HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
        elif not length.isdecimal() or len(length) > 12 or int(length) > _LARGEST_REQUEST:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        else:
            request = self.rfile.read(int(length)).decode(errors="replace")
            self._begin("application/x-ndjson")
            assert self.server.worker is not None

            with closing(self.server.worker.lines(request)) as lines:
                for line in lines:
                    self.wfile.write(f"{line}\n".encode())

    def handle(self) -> None:
        with suppress(ConnectionError):  # the page was closed, or its work was cancelled
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not listed."""
