"""A FUSE server on standard input, where every name is an empty program."""
import errno
import os
import struct

LOOKUP, FORGET, GETATTR, OPEN, RELEASE, INIT, BATCH_FORGET = 1, 2, 3, 14, 18, 26, 42


def attributes(node):
    mode = 0o40755 if node == 1 else 0o100755
    return struct.pack("6Q10I", node, *[0] * 8, mode, 1, *[0] * 5)


while True:
    _, operation, request, node = struct.unpack_from("IIQQ", os.read(0, 1 << 20))
    if operation in (FORGET, BATCH_FORGET):
        continue
    # Nothing may be cached, so that every stat(2) comes here.
    body = {
        INIT: struct.pack("4I2HI", 7, 22, 0, 0, 0, 0, 4096),
        LOOKUP: struct.pack("4Q2I", 2, *[0] * 5) + attributes(2),
        GETATTR: bytes(16) + attributes(node),
        OPEN: bytes(16),
        RELEASE: b"",
    }.get(operation)
    error = -errno.ENOSYS if body is None else 0
    body = body or b""
    os.write(0, struct.pack("IiQ", 16 + len(body), error, request) + body)
