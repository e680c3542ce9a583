"""Messages between the worker and a sandbox.

A message travels as packets, which the kernel delivers whole, each marked with the message's tag. A process that dies
half-way therefore spoils only its own message, and the next process to use the channel skips the answer meant for it.
"""

import fcntl
import os
import select
import socket
import struct
import threading

_HEADER = struct.Struct("8s?")  # the tag, and whether this is the message's last packet
_PAYLOAD_BYTES = 64 * 1024
_NO_TAG = bytes(8)


class MessageTooLarge(Exception):
    pass


def pair() -> tuple[socket.socket, socket.socket]:
    ends = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    for end in ends:
        end.setblocking(True)  # Kombu gives all new sockets of the process a timeout while it drops a dead broker
    return ends


def _packets(tag: bytes, message: bytes) -> list[bytes]:
    starts = range(0, len(message) or 1, _PAYLOAD_BYTES)
    return [_HEADER.pack(tag, start == starts[-1]) + message[start : start + _PAYLOAD_BYTES] for start in starts]


def _receive(connection: socket.socket, limit: float) -> tuple[bytes, bytes] | None:
    tag, message = _NO_TAG, bytearray()
    while True:
        try:
            packet = connection.recv(_HEADER.size + _PAYLOAD_BYTES)
        except ConnectionResetError:  # the peer left something unread; what it sent is still to come
            continue
        if not packet:
            return None
        packet_tag, last = _HEADER.unpack_from(packet.ljust(_HEADER.size))  # a runt fails validation, as a message
        if packet_tag != tag:
            tag, message = packet_tag, bytearray()
        message += packet[_HEADER.size :]
        if len(message) > limit:
            raise MessageTooLarge
        if last:
            return tag, bytes(message)


class Outside:
    """The worker's end. It never waits for longer than the sandbox lives."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._asker = _NO_TAG

    def receive(self, limit: int) -> bytes | None:
        """The next message, or None if there will be no more."""
        received = _receive(self._connection, limit)
        if received is None:
            return None
        self._asker, message = received
        return message

    def answer(self, message: bytes) -> None:
        """Answers the last message, unless its sender has died."""
        poll = select.poll()
        poll.register(self._connection, select.POLLIN | select.POLLOUT)
        for packet in _packets(self._asker, message):
            if poll.poll()[0][1] != select.POLLOUT:  # another process is speaking, or none is left
                return
            try:
                self._connection.send(packet, socket.MSG_DONTWAIT)
            except ConnectionError:
                return


class Inside:
    """The sandbox's end. Its threads and forked processes take turns."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._renew_lock()
        os.register_at_fork(after_in_child=self._renew_lock)

    def tell(self, message: bytes) -> None:
        self._exchange(message, answered=False)

    def ask(self, message: bytes) -> bytes:
        return self._exchange(message, answered=True)

    def _exchange(self, message: bytes, answered: bool) -> bytes:
        tag = os.urandom(len(_NO_TAG))
        with self._threads:
            fcntl.lockf(self._connection, fcntl.LOCK_EX)  # the kernel frees it if this process dies
            try:
                for packet in _packets(tag, message):
                    self._connection.send(packet)
                return self._await(tag) if answered else b""
            finally:
                fcntl.lockf(self._connection, fcntl.LOCK_UN)

    def _await(self, tag: bytes) -> bytes:
        while received := _receive(self._connection, float("inf")):
            if received[0] == tag:
                return received[1]
        raise ConnectionError("the worker has gone")

    def _renew_lock(self) -> None:
        self._threads = threading.Lock()
