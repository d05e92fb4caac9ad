"""The listening socket and the HTTP server."""

import errno
import os
import socket
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI

from astgen.errors import AstgenError


def create_listener(host: str, port: int) -> socket.socket:
    """Returns a listening TCP socket. Raises AstgenError if `host` does not resolve or `port` cannot be bound."""
    try:
        # `min` prefers IPv4, which most clients try first for a name such as localhost.
        family, *_, address = min(socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM))
        listener = socket.create_server(address, family=family)
    except socket.gaierror, UnicodeError:
        raise AstgenError(f"cannot listen on host '{host}': it is not an IP address or a resolvable name") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise AstgenError(f"port {port} is in use; choose another with --port, or any free one with 0") from None
        raise AstgenError(f"cannot listen on host '{host}', port {port}: {os.strerror(error.errno or 0)}") from None
    # Accepted connections inherit this. Without it, each response body waits 40 ms for the ACK of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def get_url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_loopback(listener: socket.socket) -> bool:
    host, *_ = listener.getsockname()
    return ip_address(host).is_loopback


def create_http_server(app: FastAPI) -> uvicorn.Server:
    # h11 limits the header size and httptools does not. Proxy headers are ignored because a client can forge them.
    config = uvicorn.Config(
        app, http="h11", ws="none", proxy_headers=False, server_header=False, log_level="warning", access_log=False
    )
    return uvicorn.Server(config)
