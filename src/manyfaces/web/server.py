"""Runs an app where only this computer can reach it, unless another address is asked for."""

import os
import socket
import threading
import webbrowser
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from manyfaces.errors import SettingError

HOST = "127.0.0.1"


def listen(port: int | None, usual: int = 0, host: str = HOST) -> socket.socket:
    """A socket on the given port; without one, on the usual port or else any that is free."""
    try:
        family, *_, place = socket.getaddrinfo(host, usual if port is None else port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(place, family=family)
    except (socket.gaierror, UnicodeError) as error:
        raise SettingError(f"host must be an address of this computer, not {host!r}") from error
    except OSError as error:
        if port is None:
            return listen(0, host=host)
        where = f"port {port}" if host == HOST else f"port {port} of {host}"
        raise SettingError(f"{where} cannot be used: {os.strerror(error.errno or 0).lower()}") from error
    # Connections inherit this. Without it, a reply's body can wait 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):  # every address of this computer
        host = socket.gethostname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def serve(app: FastAPI, listener: socket.socket, browser: bool) -> None:
    """Answers requests until Ctrl+C."""
    if browser:  # some browsers return only when they are closed
        threading.Thread(target=webbrowser.open, args=[address(listener)], daemon=True).start()
    config = uvicorn.Config(app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=5)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
