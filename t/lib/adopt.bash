# What the tests of pg-adopt share.

# Prints "FD ADDRESS blocking|nonblocking" for each socket that it was given, and
# then their names.
report=(/usr/bin/python3 -c '
import os, socket
assert os.environ["LISTEN_PID"] == str(os.getpid())
count = int(os.environ["LISTEN_FDS"])
for fd in range(3, 3 + count):
    blocking = os.get_blocking(fd)
    sock = socket.socket(fileno=fd)
    name = sock.getsockname()
    print(fd, name if type(name) is str else name[1], "blocking" if blocking else "nonblocking")
    sock.detach()
print(os.environ["LISTEN_FDNAMES"])')

# assert_given 'FD ADDRESS, ...' NAMES COMMAND...: the command passes these on.
assert_given() {
	run -0 "${@:3}" "${report[@]}"
	assert_equal "$(awk 'NF == 3 { printf "%s%s %s", (NR > 1 ? ", " : ""), $1, $2 }' <<<"$output")" "$1"
	assert_equal "${lines[-1]}" "$2"
}
