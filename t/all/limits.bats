#!/usr/bin/env bats
# Shortages, systems without a usable /proc, and input past the limits.

load ../lib/common
load ../lib/handoff

# RLIMIT_NPROC counts a user's processes on the whole host: take an unused one.
as_limited_user() {
	share_with_others
	same_user=(setpriv --reuid $((3000000 + RANDOM)) --regid 65534 --clear-groups)
	limited=("${same_user[@]}" prlimit "--nproc=$1")
}

@test "with no process to spare for the keeper, the guard fails cleanly" {
	as_limited_user 1
	assert_error 125 'cannot start' "${limited[@]}" pg-shell-guard touch ran
	assert_clean
	[ ! -e ran ]
}

@test "with no process to spare for the command, the guard fails cleanly" {
	as_limited_user 2
	assert_error 125 'cannot start' "${limited[@]}" pg-shell-guard touch ran
	assert_clean
	[ ! -e ran ]
}

# start_bomb [WRAPPER...]: a fork bomb under a limit of 200 processes.
start_bomb() {
	as_limited_user 200
	spawn "${limited[@]}" "$@" member bomb >out
	await test -s out
}

@test "KILL to the guard ends a fork bomb under a process limit" {
	start_bomb pg-shell-guard
	kill -KILL "$pid"
	await_clean
}

@test "TERM to the guard ends a fork bomb under a process limit" {
	start_bomb pg-shell-guard -g 50ms
	kill "$pid"
	await_clean
}

@test "pg-destroy ends a guarded fork bomb under a process limit" {
	start_bomb pg-shell-guard
	"${same_user[@]}" pg-destroy -q -g 50ms "$pid"
	await_clean
}

@test "pg-destroy ends a fork bomb that has no guard, under a process limit" {
	start_bomb
	"${same_user[@]}" pg-destroy -q -g 50ms "$pid"
	await_clean
}

# bats test_tags=unsanitized
@test "pg-status and pg-destroy need no new thread" {
	as_limited_user 1
	spawn "${same_user[@]}" pg-shell-guard -n web member hold >out
	member=$(await_line out)
	run -0 "${limited[@]}" pg-status -J
	assert_json '.jobs[0].members[0].argv == ["member", "hold"]'
	"${limited[@]}" pg-destroy -q web
	assert_gone "$member"
}

@test "a swap with no process to spare is rolled back" {
	as_limited_user 4
	spawn "${limited[@]}" pg-handoff -S ctl -l 8080 --ready delay:0 member touchy >out 2>log
	await_state serving
	assert_error 3 'cannot start a generation' ask --swap
	assert_alive "$(await_line out)"
}

few_descriptors() {
	/usr/bin/python3 -c 'import os, resource, sys
os.closerange(3, 999)
resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))
os.execvp(sys.argv[1], sys.argv[1:])' "$@"
}

@test "16 descriptors are enough for any number of members and of jobs" {
	few_descriptors pg-shell-guard -n wide --report report crowd sessions 300 >wide.out 3>&- &
	spawn crowd sessions 300 >tree.out
	tree=$pid
	await test -s wide.out -a -s tree.out
	for _ in {1..20}; do
		start_job many 'exec member hold'
	done
	run -0 few_descriptors pg-status -J wide "$tree"
	assert_json '[.jobs[].members | length] == [301, 301]'
	run -0 few_descriptors pg-destroy -J --all wide many "$tree"
	assert_json '[.results[].scope] == [range(21) | "job"] + ["tree"]'
	await_clean
}

@test "16 descriptors are enough for a swap beside stalled clients" {
	few_descriptors pg-handoff -S ctl -l 8080 --settle 0 reply poll hello 2>log 3>&- &
	await_state serving
	/usr/bin/python3 -c 'import socket, subprocess
stalled = [socket.socket(socket.AF_UNIX) for _ in range(30)]
for each in stalled:
    each.connect("ctl")
subprocess.check_call(["pg-handoff", "-S", "ctl", "--swap"])'
}

# The directory "full" has no room.
fill_disk() {
	need_namespaces
	mkdir full
	mount -t tmpfs -o size=4k tmpfs full
	head -c 4096 /dev/zero >full/filler
}

@test "a full disk under the report fails loudly, and leaks nothing" {
	fill_disk
	assert_error 125 'No space left' pg-shell-guard -q --linger 0 --report full/report -c 'sleep 300 &'
	umount full
	assert_clean
}

@test "a full disk under the pid file fails loudly, and leaves no file" {
	fill_disk
	assert_error 125 'No space left' pg-handoff -S ctl -l unix:sock --pidfile full/pid touch ran
	[[ ! -e full/pid && ! -e ctl && ! -e sock && ! -e ran ]]
	umount full
	assert_clean
}

# Runs a command with 40,000 more arguments, in an environment of 40,000 variables.
huge() {
	/usr/bin/python3 -c 'import os, sys
env = dict(os.environ, **{"V%d" % i: "" for i in range(40000)}, BIG="x" * 100000)
os.execvpe(sys.argv[1], sys.argv[1:] + ["word"] * 40000, env)' "$@"
}

@test "a huge environment and a huge command line pass through each wrapper" {
	assert_equal "$(huge pg-shell-guard echo | wc -w)" 40000
	assert_equal "$(huge pg-adopt -l 8080 echo | wc -w)" 40000
	assert_equal "$(huge pg-handoff -l 8080 echo | wc -w)" 40000
}

@test "a job with a huge environment and a huge command line is shown whole, and stopped" {
	huge pg-shell-guard -n big member hold >out 3>&- &
	member=$(await_line out)
	assert_equal "$(pg-status -J | grep -ow word | wc -l)" 40000
	pg-destroy -q big
	assert_gone "$member"
}

refuses() {
	assert_error 125 "$1" "${@:2}" pg-shell-guard touch ran
	assert_error 125 "$1" "${@:2}" pg-handoff -l unix:sock touch ran
	assert_error 3 "$1" "${@:2}" pg-status
	assert_error 3 "$1" "${@:2}" pg-destroy 2
	[[ ! -e ran && ! -e sock ]]
	"${@:2}" pg-adopt -l 8080 true
}

# A sanitizer's runtime needs /proc itself.
# bats test_tags=unsanitized
@test "with no /proc, every tool but pg-adopt refuses" {
	need_namespaces
	refuses 'is not mounted' unshare -m sh -c 'mount -t tmpfs tmpfs /proc && exec "$@"' sh
}

# bats test_tags=unsanitized
@test "with the /proc of another PID namespace, every tool but pg-adopt refuses" {
	need_namespaces
	refuses 'another PID namespace' unshare -pf
}

# bats test_tags=unsanitized
@test "another namespace's /proc is noticed even when our pid is the same in both" {
	need_namespaces
	assert_error 3 'another PID namespace' unshare -pf sh -c 'read -r pid _ </proc/self/stat
		echo "$pid" >/proc/sys/kernel/ns_last_pid; pg-status; exit'
}

@test "as pid 1, pg-handoff swaps, and stops on TERM" {
	need_namespaces
	spawn unshare -pf --mount-proc pg-handoff -S ctl -l 8080 --settle 0 sh -c 'exec reply poll $PG_GENERATION' 2>log
	await_state serving
	ask --swap
	await serves 8080 2
	kill "$(pgrep -P "$pid")"
	wait "$pid"
}

@test "as pid 1, pg-destroy stops a job" {
	need_namespaces
	run -0 unshare -pf --mount-proc sh -c 'pg-shell-guard -n web -o none member hold >out &
		until [ -s out ]; do sleep 0.01; done; exec pg-destroy web'
	assert_output --partial 'scope job'
}

@test "as pid 1 and alone, pg-status lists nothing" {
	need_namespaces
	run -0 unshare -pf --mount-proc pg-status -a -J
	assert_output '{"jobs": []}'
}

@test "under hidepid, a hidden member is never counted as gone" {
	need_namespaces
	share_with_others
	spawn setsid sh -c "member hold >hidden & exec ${as_nobody[*]} member hold" >out
	await test -s out -a -s hidden
	hiding=(unshare -m sh -c 'mount -t proc -o hidepid=2 proc /proc && exec "$@"' sh "${as_nobody[@]}")
	run -0 "${hiding[@]}" pg-status -J "$pid"
	assert_json ".jobs[0].members[1] | .pid == $(<hidden) and .state == null"
	run -3 "${hiding[@]}" pg-destroy -g 0 "$pid"
	assert_output --partial "$(<hidden): "
	run -3 "${hiding[@]}" pg-destroy -g 0 --group "$pid"
	assert_alive "$(<hidden)"
}

# A sanitizer maps more memory than this allows.
capped=(timeout 20 prlimit --as=$((300 << 20)))

# bats test_tags=unsanitized
@test "pg-adopt takes 1,000 sockets, and refuses one more" {
	mapfile -t many < <(seq -f '-l%g' 10000 11000)
	"${capped[@]}" prlimit --nofile=1024 pg-adopt "${many[@]:1}" true
	assert_error 125 'the limit is 1000' "${capped[@]}" pg-adopt "${many[@]}" true
}

# bats test_tags=unsanitized
@test "a word of 100,000 bytes is refused at once, in little memory, wherever it is given" {
	long=$(printf '%0100000d' 0 | tr 0 x)
	assert_error 125 'bad --listen' "${capped[@]}" pg-adopt -l "$long" true
	assert_error 125 '1 to 255' "${capped[@]}" pg-adopt -l "$long=80" true
	assert_error 125 'over 255 bytes' env LISTEN_FDS=1 LISTEN_FDNAMES="$long" "${capped[@]}" pg-adopt true
	assert_error 125 '1 to 64 bytes' "${capped[@]}" pg-shell-guard -n "$long" true
	assert_error 125 'at most 36500d' "${capped[@]}" pg-shell-guard -t "$(tr x 9 <<<"$long")" true
	assert_error 2 'neither a pid' "${capped[@]}" pg-destroy "$long"
	assert_error 2 '4089 bytes' "${capped[@]}" pg-handoff -S ctl --swap "$long"
}

# bats test_tags=unsanitized
@test "a pid file of 100 GB is refused at once, in little memory" {
	truncate -s 100G pid
	assert_error 2 'must begin with a line' "${capped[@]}" pg-destroy --pidfile pid
}

@test "any bytes come out as valid JSON, and as text that a terminal only shows" {
	/usr/bin/python3 -c '
import json, random, re, subprocess, unicodedata
random.seed(1)
pieces = [bytes([b]) for b in range(1, 256)] + [chr(c).encode("utf-8", "surrogatepass")
    for c in (0x80, 0x9b, 0xe9, 0x7ff, 0x800, 0x2028, 0x202e, 0x2066, 0xd800, 0xffff, 0x1f600, 0x10ffff)] * 9
cases = [b"".join(random.choices(pieces, k=random.randrange(12))).replace(b"\\x", b"") for _ in range(20000)]
lines = subprocess.run(["escape"], input=b"\0".join(cases) + b"\0", capture_output=True, check=True).stdout.split(b"\n")
assert len(lines) == 2 * len(cases) + 1
for case, document, shown in zip(cases, lines[::2], lines[1::2]):
    expected = re.sub("[\udc80-\udcff]", "\ufffd", case.decode("utf-8", "surrogateescape"))
    assert json.loads(document.decode()) == [expected], case
    assert not any(unicodedata.category(c) in ("Cc", "Zl", "Zp") or c in "\u202e\u2066" for c in (document + shown).decode()), case
    assert re.sub(rb"\\x([0-9a-f]{2})", lambda m: bytes.fromhex(m[1].decode()), shown) == case, case'
}
