"""A loopback HTTP server with ranges, delay, faults and a log."""

import re
import threading
import time
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit


class Entry(NamedTuple):
    path: str
    range: str | None
    status: int
    size: int
    headers: dict
    query: str
    time: float


class Server(ThreadingHTTPServer):
    """`faults` maps a pattern to what successive matching requests meet; the last one repeats.

    A fault is a status, "drop", "cut", "hang", "html", a URL to redirect to, or None for none.
    """

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, root, delay=0.0, listing=True, ranges=True, absent=404):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.delay, self.listing = Path(root), delay, listing
        self.ranges, self.absent = ranges, absent
        self.faults, self.log = {}, []
        self.released = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients hang up on purpose."""

    def chunk_requests(self):
        return [entry for entry in self.log if re.search(r"/c(/\d+)*$|/\d+(\.\d+)*$", entry.path)]

    def fault(self, path):
        for pattern, faults in self.faults.items():
            if re.search(pattern, path):
                return faults.pop(0) if len(faults) > 1 else faults[0]
        return None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        server, self.arrived = self.server, time.monotonic()
        time.sleep(server.delay)
        path = unquote(urlsplit(self.path).path)
        file, fault = server.root / path.lstrip("/"), server.fault(path)
        if fault == "hang":
            server.released.wait(60)
        if fault == "drop":
            self.record(0, 0)
            self.close_connection = True
        elif isinstance(fault, int):
            self.reply(fault)
        elif fault == "html":
            self.reply(200, b"<!DOCTYPE html><html><body>Please log in</body></html>")
        elif fault and fault.startswith("http"):
            self.reply(302, headers={"Location": fault + quote(path)})
        elif file.is_dir() and server.listing:
            names = (entry.name + "/" * entry.is_dir() for entry in sorted(file.iterdir()))
            links = "".join(f'<a href="{quote(name)}">{escape(name)}</a>' for name in names)
            self.reply(200, f'<html><title>Index of</title><a href="../">..</a>{links}'.encode())
        elif file.is_file():
            self.send_file(file, cut=fault == "cut")
        else:
            self.reply(server.absent)

    def send_file(self, file, cut):
        size, headers = file.stat().st_size, {"ETag": f'"{file.stat().st_mtime_ns}"'}
        span = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", ""))
        if not (span and self.server.ranges):
            return self.reply(200, file.read_bytes(), headers, cut)
        start = int(span[1]) if span[1] else max(0, size - int(span[2]))
        end = min(size, int(span[2]) + 1) if span[1] and span[2] else size
        if start >= size:
            return self.reply(416)
        with file.open("rb") as stream:
            stream.seek(start)
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
            return self.reply(206, stream.read(end - start), headers, cut)

    def record(self, status, size):
        parts, headers = urlsplit(self.path), dict(self.headers)
        self.server.log.append(
            Entry(
                unquote(parts.path),
                self.headers.get("Range"),
                status,
                size,
                headers,
                parts.query,
                self.arrived,
            )
        )

    def reply(self, status, body=b"", headers=None, cut=False):
        self.record(status, len(body))
        self.send_response(status)
        for name, value in {
            **(headers or {}),
            "Content-Length": len(body),
            "Access-Control-Allow-Origin": "*",
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.close_connection = cut
        if self.command != "HEAD":
            self.wfile.write(body[: len(body) // 2] if cut else body)
