"""Runs the studio where only this computer can reach it."""

import os
import socket
import threading
import webbrowser
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from manyfaces.errors import SettingError

HOST, PORT = "127.0.0.1", 8724  # the same port each time, so that bookmarks last


def listen(port: int | None = None) -> socket.socket:
    """A socket on the given port; without one, on the usual port or else any that is free."""
    try:
        listener = socket.create_server((HOST, PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        raise SettingError(f"port {port} cannot be used: {os.strerror(error.errno or 0).lower()}") from error
    # Connections inherit this. Without it, a reply's body can wait 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def address(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}/"


def serve(app: FastAPI, listener: socket.socket, browser: bool) -> None:
    """Answers requests until Ctrl+C."""
    if browser:  # some browsers return only when they are closed
        threading.Thread(target=webbrowser.open, args=[address(listener)], daemon=True).start()
    config = uvicorn.Config(app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=5)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
