"""Parts for the odd servers that the tests write.  Each answers with its generation."""
import ctypes
import os
import signal
import sys
import time
from socket import *
from threading import Thread

GENERATION = int(os.environ.get("PG_GENERATION", 0))
UDP = SOCK_DGRAM


def bound(port=8080, host="127.0.0.1", kind=SOCK_STREAM, options=()):
    sock = socket(AF_INET6 if ":" in host else AF_INET, kind)
    if kind == SOCK_STREAM:
        sock.setsockopt(SOL_SOCKET, SO_REUSEADDR, 1)
    for level, option in options:
        sock.setsockopt(level, option, 1)
    sock.bind((host, port))
    return sock


def listening(*args, **named):
    sock = bound(*args, **named)
    if sock.type == SOCK_STREAM:
        sock.listen(1024)
    return sock


def given(fd=3):
    sock = socket(fileno=fd)
    sock.setblocking(True)
    return sock


def note(name, text=""):
    with open(name, "a") as file:
        print(text, file=file)


def gate(name):
    """Makes the file at.NAME, and waits for the file go.NAME."""
    note("at." + name)
    while not os.path.exists("go." + name):
        time.sleep(0.01)


def reply(status=200):
    body = b"%d\n" % GENERATION
    return b"HTTP/1.1 %d -\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body)


def converse(peer, answer):
    with peer, peer.makefile("rb") as lines:
        while request := lines.readline().split():
            while lines.readline().strip():
                pass
            if request[1] == b"/long":
                gate("long")
            peer.sendall(answer(request[1].decode()))
            if request[2] == b"HTTP/1.0":
                break


def attend(sock, answer):
    while sock.type == UDP:
        peer = sock.recvfrom(1024)[1]
        sock.sendto(answer("/"), peer)
    while True:
        Thread(target=converse, args=(sock.accept()[0], answer)).start()


def start(*socks, answer=lambda path: reply()):
    for sock in socks:
        Thread(target=attend, args=(sock, answer)).start()


def serve(*socks, **named):
    start(*socks, **named)
    while True:
        signal.pause()


def stalling_page():
    """Returns the address of memory that blocks whoever reads it, as a dead file server's does."""
    import fcntl, mmap, struct

    global page
    page = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE)
    address = ctypes.addressof(ctypes.c_char.from_buffer(page))
    faults = ctypes.CDLL(None).syscall({"x86_64": 323}.get(os.uname().machine, 282), 0)  # userfaultfd
    fcntl.ioctl(faults, 0xC018AA3F, struct.pack("3Q", 0xAA, 0, 0))  # UFFDIO_API
    fcntl.ioctl(faults, 0xC020AA00, struct.pack("4Q", address, 4096, 1, 0))  # UFFDIO_REGISTER
    note("stalling")
    return ctypes.c_void_p(address)
