"""One of several serving processes, and its line to their supervisor.

A message on the line is one byte, which may carry a socket. To the supervisor, the byte names the worker that the
socket is for, and with no socket it says that the sender is ready.
"""

import asyncio
import os
import pickle
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from starlette.datastructures import State

CONNECTION, QUESTION, LISTENING = b"c", b"q", b"l"


class Worker:
    def __init__(self, number: int, count: int, line: socket.socket) -> None:
        self.number = number
        self.inherited: object = None  # This keeps alive what was loaded before the fork.
        self._count = count
        self._line = line
        self._handlers: dict[bytes, Callable[..., object]] = {}
        threading.Thread(target=self._receive, name="line", daemon=True).start()

    def serve(self, state: State, protocol: Callable[[], asyncio.Protocol], announce: Callable[[], None]) -> None:
        """From now on, take connections into the running event loop, and answer the other workers."""
        loop = asyncio.get_running_loop()

        def connect(client: socket.socket) -> None:
            asyncio.run_coroutine_threadsafe(loop.connect_accepted_socket(protocol, client), loop)

        def answer(asker: socket.socket) -> None:
            threading.Thread(target=_answer, args=[state, asker], name="answer", daemon=True).start()

        self._handlers = {CONNECTION: connect, QUESTION: answer, LISTENING: announce}
        self._line.send(b"\0")

    async def ask_all(self, function: Callable[..., object], *arguments: object) -> list[Any]:
        """Call a module's function in every worker, with the application's state first. A stopped one is left out."""
        question = pickle.dumps((function, arguments))
        answers = await asyncio.gather(*(self._ask(number, question) for number in range(self._count)))
        return [pickle.loads(answer) for answer in answers if answer]

    async def _ask(self, number: int, question: bytes) -> bytes:
        loop, answer, (ours, theirs) = asyncio.get_running_loop(), b"", socket.socketpair()
        with ours, suppress(ConnectionError):
            with theirs:
                ours.sendall(question)
                socket.send_fds(self._line, [bytes([number])], [theirs.fileno()])
            ours.setblocking(False)
            while part := await loop.sock_recv(ours, 2**16):
                answer += part
        return answer

    def _receive(self) -> None:
        with suppress(ConnectionError):
            while (message := socket.recv_fds(self._line, 1, 1))[0]:
                sockets = [socket.socket(fileno=descriptor) for descriptor in message[1]]
                # The socket is missing if too many files are open, and the loop has closed if the worker is stopping.
                if sockets or message[0] == LISTENING:
                    with suppress(RuntimeError):
                        self._handlers[message[0]](*sockets)
        os._exit(1)  # The supervisor was killed, and with it goes the whole replica.


def _answer(state: State, asker: socket.socket) -> None:
    with asker, asker.makefile("rb") as question, suppress(ConnectionError):
        function, arguments = pickle.load(question)
        asker.sendall(pickle.dumps(function(state, *arguments)))
