"""An MCP client for each transport, and the ways in which each can misbehave."""

import asyncio
import contextlib
import itertools
import json
import socket
from abc import ABC, abstractmethod
from urllib.parse import urlparse

VERSION = "2026-07-28"
META = f'"io.modelcontextprotocol/protocolVersion":"{VERSION}","io.modelcontextprotocol/clientCapabilities":{{}}'
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "soak", "version": "1"}}

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def call_of(number: int, tool: str, arguments: str, meta: str = "") -> str:
    params = f'{{"name":"{tool}","arguments":{arguments},"_meta":{{{META}{"," if meta else ""}{meta}}}}}'
    return f'{{"jsonrpc":"2.0","id":{number},"method":"tools/call","params":{params}}}'


class Client(ABC):
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process

    @abstractmethod
    async def open(self) -> None: ...

    @abstractmethod
    async def call(self, tool: str, arguments: str, meta: str = "") -> str:
        """The JSON-RPC answer, as text."""

    @abstractmethod
    async def misbehave(self) -> None:
        """One round of the faults that only this transport has."""

    @abstractmethod
    def end(self) -> None: ...


class Stdio(Client):
    async def open(self) -> None:
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        self.numbers = itertools.count()
        self.pending: dict[int, asyncio.Future[str]] = {}
        self.reading = asyncio.Lock()
        self.reader = asyncio.create_task(self.read())

    async def read(self) -> None:
        while line := await self.output.readline():
            async with self.reading:
                answer = self.pending.pop(json.loads(line).get("id"), None)
            if answer and not answer.cancelled():
                answer.set_result(line.decode())
        for unanswered in self.pending.values():
            if not unanswered.cancelled():
                unanswered.set_exception(EOFError("the server has ended"))

    async def call(self, tool: str, arguments: str, meta: str = "") -> str:
        number = next(self.numbers)
        answer: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self.pending[number] = answer
        self.input.write(f"{call_of(number, tool, arguments, meta)}\n".encode())
        return await answer

    async def misbehave(self) -> None:
        for number in itertools.islice(self.numbers, 200):
            cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}
            call = call_of(number, "add", '{"a":1,"b":1}')
            self.input.write(f"{call}\n{json.dumps(cancel)}\nnot JSON\n".encode())
        async with self.reading:
            unread = asyncio.gather(*(self.length_of_large() for _ in range(600)))
            await asyncio.sleep(1)
        assert min(await unread) > 1 << 20

    async def length_of_large(self) -> int:
        return len(await self.call("large", "{}"))

    def end(self) -> None:
        self.input.close()


class Http(Client):
    async def open(self) -> None:
        assert self.process.stdout
        self.port = urlparse((await self.process.stdout.readline()).decode().strip()).port

    def connect(self, start: bytes) -> socket.socket:
        connection = socket.create_connection(("127.0.0.1", self.port))
        connection.sendall(start)
        return connection

    async def send(self, text: str) -> Connection:
        """Connects and begins in one step. Otherwise our busy event loop would make a prompt client look stalled."""
        data = text.encode()
        reader, writer = await asyncio.open_connection(sock=await asyncio.to_thread(self.connect, data[:4096]))
        writer.write(data[4096:])
        return reader, writer

    @staticmethod
    def request(body: str, tool: str | None) -> str:
        modern = (
            f"MCP-Protocol-Version: {VERSION}\r\nMcp-Method: tools/call\r\nMcp-Name: {tool:.99}\r\n" if tool else ""
        )
        return (
            f"POST /mcp HTTP/1.0\r\nHost: localhost\r\nContent-Type: application/json\r\n{modern}"
            f"Accept: application/json, text/event-stream\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        )

    async def post(self, body: str, tool: str | None) -> str:
        reader, writer = await self.send(self.request(body, tool))
        with contextlib.closing(writer):
            await writer.drain()
            return (await reader.read()).decode().split("\r\n\r\n", 1)[1].removeprefix("data: ")

    async def call(self, tool: str, arguments: str, meta: str = "") -> str:
        return await self.post(call_of(1, tool, arguments, meta), tool)

    async def misbehave(self) -> None:
        whole = self.request(call_of(1, "large", "{}"), "large")
        half_sent = [whole[:10], whole[:-10]] * 515
        stalled = [await self.send(text) for text in half_sent + [whole] * 100]
        hello = json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": HELLO})
        for _ in range(300):
            await self.post(hello, None)
        for _, writer in stalled:
            writer.close()

    def end(self) -> None:
        self.process.terminate()
