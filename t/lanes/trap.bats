#!/usr/bin/env bats
# What a server can and cannot do through the calls that pg-handoff sees.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

# Starts pg-handoff as nobody, with no capability.
start_as_nobody() {
	share_with_others
	cp "$BUILD"/t/{reply,client} bin
	spawn "${as_nobody[@]}" pg-handoff -S ctl --settle 0 "$@" 2>>log
	handoff=$pid
	await_state serving
}

@test "an ordinary user swaps a server under several wrappers" {
	start_as_nobody --ready 'exec:[ "$(client get 8080)" = $PG_GENERATION ]' \
		sh -c 'timeout 300 setsid -w sh -c "reply bind 8080 $PG_GENERATION; exit"; exit'
	load_on 8080
	swap 0
	serves 8080 2
	assert_no_request_lost
}

@test "a server that drops its rights before it binds is swapped" {
	need_root
	next_is 'os.setgid(65534)' 'os.setuid(65534)' 'serve(listening(), listening(kind=UDP))'
	odd_swaps 8080 udp:8080
}

@test "a server that drops its rights between bind and listen is swapped" {
	need_root
	next_is 'sock = bound(80)' 'os.setuid(65534)' 'sock.listen()' 'serve(sock)'
	odd_swaps 80
}

is_denied_port_80() {
	need_root
	next_is "serve(listening(80, kind=$1))"
	start_handoff "${@:2}" ./odd
	next_is 'os.setuid(65534)' "try: listening(80, kind=$1)" 'except PermissionError: sys.exit(13)' 'sys.exit(1)'
	swap 3 'exited with status 13'
}

@test "a server that has dropped its rights gets no low TCP port through pg-handoff" {
	is_denied_port_80 SOCK_STREAM
}

@test "a server that has dropped its rights gets no low UDP port through pg-handoff" {
	is_denied_port_80 UDP
}

@test "a server that has dropped its rights is not handed its predecessor's low UDP port" {
	need_root
	next_is 'if GENERATION == 2: os.setuid(65534)' 'try: sock = listening(80, kind=UDP)' 'except PermissionError: sys.exit(13)' 'serve(sock)'
	start_handoff --exclusive ./odd
	swap 3 'exited with status 13'
}

@test "root without its capabilities is not handed its predecessor's low UDP port" {
	need_root
	next_runs 'exec reply bind udp:80 1'
	start_handoff --exclusive sh next
	next_runs '[ $PG_GENERATION != 2 ] || drop="setpriv --bounding-set -all"; exec $drop reply bind udp:80 $PG_GENERATION'
	swap 3 'exited with status 1'
	await_text 'Permission denied' log
}

@test "a server that makes itself unreadable, run by an ordinary user, is told of" {
	next_is 'ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)' 'serve(listening())'
	start_as_nobody --ready-timeout 2s ./odd
	await serves 8080 1
	swap 4 'give it one with -l'
	serves 8080 1
}

@test "a server that is given its socket runs under no filter" {
	start_as_nobody -l 8080 reply poll hello
	run -0 grep -E '^(NoNewPrivs|Seccomp_filters):' "/proc/$(query pid)/status"
	assert_output "$(grep -E '^(NoNewPrivs|Seccomp_filters):' /proc/self/status)"
}

@test "bad calls of bind and listen fail as they do without pg-handoff" {
	next_is 'libc = ctypes.CDLL(None, use_errno=True)' 'good = AF_INET.to_bytes(2, sys.byteorder) + b"\x1f\x90\x7f\0\0\1" + bytes(8)' \
		'def call(function, *args): note("errors.%d" % GENERATION, (function(*args), ctypes.get_errno()))' \
		'tcp, udp = socket(), socket(type=UDP)' \
		'for fd in -1, 0, 999, tcp.fileno(), udp.fileno():' \
		'  for address, size in (None, 16), (1, 16), (good, 0), (good, 3), (good, -1), (good, 1 << 20): call(libc.bind, fd, address, size)' \
		'for fd in -1, 0, 999, udp.fileno(): call(libc.listen, fd, 5)' \
		'if GENERATION: serve(listening())'
	./odd
	odd_swaps 8080
	diff errors.0 errors.1
	diff errors.0 errors.2
}

@test "a server that forks and is killed in the middle of its calls holds nothing up" {
	next_is 'sock = listening()' 'for round in range(30):' \
		'  if (child := os.fork()) == 0:' '    while True: listening(0).close(); bound().close()' \
		'  time.sleep(round % 5 / 1000)' '  os.kill(child, signal.SIGKILL)' '  os.waitpid(child, 0)' 'serve(sock)'
	odd_swaps 8080
}

@test "signals that come in the middle of its calls do not make them fail" {
	next_is 'signal.signal(signal.SIGALRM, lambda *_: None)' 'signal.siginterrupt(signal.SIGALRM, False)' \
		'signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)' 'for _ in range(30): listening().close(); bound(kind=UDP).close()' \
		'signal.setitimer(signal.ITIMER_REAL, 0)' 'serve(listening(), listening(kind=UDP))'
	odd_swaps 8080 udp:8080
}

@test "a successor that calls bind without end holds up neither a query nor its rollback" {
	next_is 'serve(listening())'
	start_handoff --ready-timeout 2s ./odd
	next_is 'os.fork()' 'note("busy")' 'while True: bound().close()'
	begin_swap
	await test -e busy
	run -0 timeout 10 pg-handoff -S ctl --query
	end_swap 3
}

# The page that holds the address is one whose fault nobody ever answers.
@test "a successor whose address cannot be read holds up neither a query nor its rollback" {
	need_root
	next_is 'serve(listening())'
	start_handoff --ready-timeout 2s -g 1s ./odd
	next_is 'sock = socket()' 'ctypes.CDLL(None).bind(sock.fileno(), stalling_page(), 16)'
	begin_swap
	await test -e stalling
	run -0 timeout 10 pg-handoff -S ctl --query
	end_swap 3
	next_is 'serve(listening())'
	swap 0
}

@test "a server can still bind after its pg-handoff was stopped and continued" {
	next_is 'start(listening())' 'gate("bind")' 'serve(listening(9090))'
	start_handoff ./odd
	freeze "$handoff"
	touch go.bind
	kill -CONT "$handoff"
	await serves 9090 1
}

@test "a server can bind while it is being stopped" {
	next_is 'signal.signal(signal.SIGTERM, lambda *_: (listening(0), note("bound"), os._exit(0)))' 'serve(listening())'
	start_handoff ./odd
	assert_stops
	[ -e bound ]
}
