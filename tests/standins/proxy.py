"""An HTTP proxy that reaches only loopback, and notes what passes through it."""

import asyncio
from contextlib import suppress
from typing import Self
from urllib.parse import urlsplit


class Proxy:
    """`sent` holds every byte that clients sent through it."""

    def __init__(self):
        self.sent = bytearray()
        self._writers = []

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_) -> None:
        self._server.close()
        for writer in self._writers:
            writer.close()

    async def _serve(self, from_client, to_client) -> None:
        first_line = await from_client.readline()
        port = urlsplit(first_line.split()[1].decode()).port
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        self._writers += [to_client, to_server]
        self.sent += first_line
        to_server.write(first_line)
        await asyncio.gather(
            _pipe(from_client, to_server, self.sent), _pipe(from_server, to_client, bytearray())
        )


async def _pipe(reader, writer, copy: bytearray) -> None:
    with suppress(ConnectionError):
        while data := await reader.read(65536):
            copy += data
            writer.write(data)
    writer.close()
