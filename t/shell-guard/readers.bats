#!/usr/bin/env bats
# Leftovers that are still reading the command's output, and those that only seem to.

load ../lib/common
load lib

# bats test_tags=core,vm
@test "a log is whole although another leftover held its pipe open" {
	run -0 pg-shell-guard --linger 0 bash -c 'exec > >(gzip >log.gz); sleep 100 & seq 100000'
	assert_equal "$(zcat log.gz | wc -l)" 100000
	assert_output --regexp '^pg-shell-guard: stopping .*running: [^,]*$'
}

@test "a log is whole although an idle reader held its pipe open" {
	run -0 pg-shell-guard bash -c 'exec > >(gzip >log.gz); true | sleep 100 & seq 100000'
	assert_equal "$(zcat log.gz | wc -l)" 100000
}

@test "a slow reader gets longer than a leftover, and the guard says that it waits" {
	run -0 pg-shell-guard --fail-on-leak bash -c 'seq 1000 > >(sleep 6; gzip >f.gz)'
	assert_equal "$(zcat f.gz | wc -l)" 1000
	assert_output --regexp "^pg-shell-guard: waiting for .* reading the command's output: bash .*sleep 6"
}

@test "a reader that has read everything goes on while it writes" {
	run -0 pg-shell-guard -q bash -c 'seq 14 > >(for line in $(cat); do sleep 0.5; echo "$line"; done >out)'
	assert_equal "$(wc -l <out)" 14
}

@test "a reader of a named pipe is waited for" {
	mkfifo pipe
	run -0 pg-shell-guard -q -c '(sleep 3; cat >out) <pipe & seq 1000 >pipe'
	assert_equal "$(wc -l <out)" 1000
}

@test "a reader that opened a named pipe by itself is waited for" {
	run -0 pg-shell-guard --linger 0 bash -c 'mkfifo f; sort -n f >log & exec >f; sleep 100 & seq 1000'
	assert_equal "$(wc -l <log)" 1000
}

@test "a named pipe that is open both ways makes no reader" {
	run -0 pg-shell-guard -q --linger 0 bash -c 'mkfifo f; exec 7<>f; echo token >&7; sleep 100 &'
}

@test "a reader that waits for room in a pipe loses nothing" {
	run -0 bash -c 'pg-shell-guard -q bash -c "exec > >(sort -n); seq 100000" | (sleep 10; wc -l)'
	assert_output 100000
}

@test "a reader that waits for room in a socket is busy" {
	run -123 python3 -c '
import socket, subprocess, sys
ours, theirs = socket.socketpair()
sys.exit(subprocess.call(sys.argv[1:], stdout=theirs))' \
		pg-shell-guard --linger 0 bash -c 'true > >(exec head -c 9999999 /dev/zero); until grep -q "(head) S" /proc/$!/stat; do sleep 0.01; done'
}

@test "an event loop that waits for room in a pipe is busy" {
	mkfifo pipe
	exec 7<>pipe
	run -123 pg-shell-guard --linger 0 bash -c 'true > >(exec node -e "
		process.stdout.write(Buffer.alloc(999999)); fs.writeFileSync(\"wrote\", \"\")" >pipe)
		until [ -e wrote ]; do sleep 0.01; done; sleep 1'
}

# behind_popen COMMAND...: it is left with an empty pipe for its stdin.
behind_popen() {
	run -0 timeout 45 pg-shell-guard python3 -c 'import subprocess as s, sys; s.Popen(sys.argv[1:], stdin=s.PIPE)' "$@"
	assert_line --partial "stopping what the command left running: $1"
}

@test "node with a timer behind Popen(stdin=PIPE) is an ordinary leak" {
	behind_popen node -e 'setInterval(() => fs.stat(".", () => {}), 1000)'
}

@test "a loop that logs behind Popen(stdin=PIPE) is an ordinary leak when its time is up" {
	run -0 pg-shell-guard --linger 1 python3 -c 'import subprocess as s, time
s.Popen("exec /usr/bin/python3 -uSc \"import time\nwhile True: print(1); time.sleep(0.3)\" >log", shell=True, stdin=s.PIPE)
while not open("log", "a").tell(): time.sleep(0.01)'
	assert_line --partial 'stopping what the command left running: /usr/bin/python3'
}

# trickle early|late OPTION: a consumer, run by Python with that option, reads
# 100 lines at once, before or after the command's end, and writes them in 10 s.
trickle() {
	cat >consumer.py <<-'EOF'
		import os, sys, time
		def guard_has_looked():
		    return not os.path.exists("/proc/" + sys.argv[2]) and ") S " in open(f"/proc/{os.getppid()}/stat").read()
		while sys.argv[1] == "late" and not guard_has_looked(): time.sleep(0.01)
		lines = sys.stdin.readlines()
		open("read", "w")
		for line in lines: time.sleep(0.1); sys.stdout.write(line)
	EOF
	run -0 pg-shell-guard -q /usr/bin/python3 -c 'import os, subprocess as s, sys, time
child = s.Popen([sys.executable, sys.argv[2], "consumer.py", sys.argv[1], str(os.getpid())], stdin=s.PIPE, stdout=open("out", "w"))
child.stdin.write(b"line\n" * 100)
child.stdin.close()
while sys.argv[1] == "early" and not os.path.exists("read"): time.sleep(0.01)' "$@"
	assert_equal "$(wc -l <out)" 100
}

@test "a consumer that read everything before the command ended may trickle it out" {
	trickle early -Eu
}

@test "a consumer that read everything after the command ended may trickle it into a buffer" {
	trickle late -E
}

@test "node's slow consumer on a socket pair gets every line" {
	run -0 pg-shell-guard -q node -e '
		const child = require("child_process").spawn("sh", ["-c", "sleep 6; cat >out"], { stdio: "pipe" });
		child.stdin.end("line\n".repeat(1000), () => process.exit(0));'
	assert_equal "$(wc -l <out)" 1000
}

# on_socket KIND TEXT: sleep is left with a socket for its stdin, and TEXT in it.
on_socket() {
	pg-shell-guard --linger 0 python3 -c '
import socket, subprocess, sys, time
if sys.argv[1] == "unix":
    ours, theirs = socket.socketpair()
else:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ours = socket.create_connection(listener.getsockname())
        theirs = listener.accept()[0]
ours.sendall(sys.argv[2].encode())
child = subprocess.Popen(["sleep", "300"], stdin=theirs)
while ") S " not in open(f"/proc/{child.pid}/stat").read(): time.sleep(0.01)' "$@"
}

@test "unread input is seen in a Unix socket, also where borrowing it would be fatal" {
	export -f on_socket
	run -123 deny KILL:pidfd_getfd bash -c 'on_socket unix data'
	run -0 on_socket unix ''
}

@test "unread input is seen in a TCP socket" {
	run -123 on_socket tcp data
	run -0 on_socket tcp ''
}

@test "sleep behind Popen(stdin=PIPE) is an ordinary leak" {
	run -0 timeout 40 pg-shell-guard --report report python3 -c 'import subprocess as s; s.Popen(["sleep", "999"], stdin=s.PIPE)'
	assert_line --regexp 'stopping what the command left running: sleep 999'
	assert_json '.cut_short == false' report
	assert_clean
}

@test "redis behind Java's ProcessBuilder is an ordinary leak, and is not waited for" {
	cat >Leak.java <<-'EOF'
		public class Leak {
			public static void main(String[] args) throws Exception {
				var log = new ProcessBuilder("sh", "-c", "redis-server --save ''; exit").start().inputReader();
				while (!log.readLine().contains("Ready to accept")) continue;
			}
		}
	EOF
	# Java warns if one in another PID namespace has its pid's file in /tmp.
	run -0 pg-shell-guard java -XX:-UsePerfData -Xshare:auto -XX:TieredStopAtLevel=1 Leak.java
	assert_output --regexp '^pg-shell-guard: stopping what the command left running: .*redis-server[^'$'\n'']*$'
	assert_clean
}

stuck_reader='echo data > >(exec member hold >out); until [ -s out ]; do sleep 0.01; done; echo $$ >shell'

# bats test_tags=core
@test "output that is cut short by --linger never exits 0" {
	assert_error 123 'cut short' pg-shell-guard -q --linger 50ms --report report --shell bash -c "$stuck_reader"
	assert_json .cut_short report
}

@test "output that is cut short by the timeout never exits 0" {
	assert_error 123 'cut short' pg-shell-guard -q -t 1 --shell bash -c "$stuck_reader"
}

@test "output that is cut short by TERM never exits 0" {
	spawn pg-shell-guard --shell bash -c "$stuck_reader" 2>err
	await_lingering "$pid"
	kill "$pid"
	reap "$pid"
	assert_equal "$status" 123
	assert_clean
}

@test "TERM while some leftovers are being stopped reaches each of the others once" {
	spawn pg-shell-guard --linger 0 -g 1h bash -c 'spy plain.log >plain &
		echo data > >(exec spy reader.log >reader)
		until [ -s plain ] && [ -s reader ]; do sleep 0.01; done' 2>err
	await_text TERM plain.log
	assert_equal "$(<reader.log)" ''
	kill "$pid"
	await_text CONT reader.log
	assert_equal "$(cat plain.log reader.log | xargs)" 'TERM CONT TERM CONT'
}

@test "a leftover with the guard's own stdin is no reader" {
	run -0 bash -c 'echo unread | pg-shell-guard -q --linger 50ms --shell bash -c "sleep 300 <&0 &"'
}

@test "an INT that the caller ignores does not cut the wait for leftovers" {
	mkfifo gate
	spawn env --ignore-signal=INT pg-shell-guard --shell bash -c 'echo data > >(read -r _ <gate; cat >out); echo $$ >shell'
	await test ! -e "/proc/$(await_line shell)"
	kill -INT "$pid"
	await grep -qx 'ShdPnd:.0*' "/proc/$pid/status"
	await in_state "$pid" S
	timeout 20 sh -c "echo >gate"
	reap "$pid"
	assert_equal "$status $(<out)" '0 data'
}
