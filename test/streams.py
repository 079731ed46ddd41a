"""A network camera on loopback: Motion JPEG over HTTP, behind a password."""

import base64
import itertools
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np

USER, PASSWORD = "admin", "hunter2"
_BITS, _CELL = 16, 8


def number_of(pixels):
    """The number that the camera wrote along the top of a frame."""
    bits = pixels[_CELL // 2, _CELL // 2 : _BITS * _CELL : _CELL, 0] > 128
    return int(bits @ (1 << np.arange(_BITS)))


class NetworkCamera:
    """Use it in `with`. `sent` has the `time.monotonic` at which each numbered frame left."""

    def __init__(self, picture):
        self.picture, self.sent, self.viewers = picture, {}, 0
        self._numbers, self._port = itertools.count(), 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def url(self):
        return f"http://{USER}:{PASSWORD}@127.0.0.1:{self._port}/video"

    def start(self):
        camera, stopped = self, threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                camera._serve(self, stopped)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), Handler)
        self._port, self._stopped = self._server.server_port, stopped
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, request, stopped):
        key = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        allowed = request.headers["Authorization"] == f"Basic {key}"
        request.send_response(200 if allowed else 401)
        request.send_header("WWW-Authenticate", 'Basic realm="camera"')
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        self.viewers += 1
        with suppress(OSError):
            while allowed and not stopped.wait(1 / 30):
                number, frame = next(self._numbers), self.picture.copy()
                bits = (number >> np.arange(_BITS)) & 1
                frame[:_CELL, : _BITS * _CELL] = 255 * bits.repeat(_CELL)[:, None]
                jpeg = cv2.imencode(".jpg", frame)[1].tobytes()
                self.sent[number] = time.monotonic()
                head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                request.wfile.write(head % len(jpeg) + jpeg + b"\r\n")
        self.viewers -= 1
