"""An OpenLineage consumer on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Consumer(ThreadingHTTPServer):
    """`status` gives the answer to an event."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.events, self.logins, self.status = [], set(), lambda event: 201
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.status(event) if self.path == "/api/v1/lineage" else 404
        if status == 201:
            self.server.events.append(event)
            self.server.logins.add(self.headers["Authorization"])
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
