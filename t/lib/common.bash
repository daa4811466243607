# What every test file loads.  Each test works in a directory of its own, and
# a process that has that directory is one that the test started.

bats_require_minimum_version 1.8.0
bats_load_library bats-support
bats_load_library bats-assert

BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-120}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# One that is forked during a look, or is slow to die, would meet the next test.
teardown() {
	local left
	cd /
	for _ in {1..20}; do
		mapfile -t left < <(started)
		[ ${#left[@]} -gt 0 ] || break
		kill -KILL "${left[@]}" 2>/dev/null || true
	done
}

# The live processes that this test started.  A guard leaves its directory, so
# it is known by its environment.
started() {
	local list=$BATS_FILE_TMPDIR/started
	(cd / && exec find /proc/[0-9]*/task/*/cwd /proc/[0-9]*/exe -maxdepth 0 \
		-name cwd \( -lname "$BATS_TEST_TMPDIR" -o -lname "${BATS_TEST_TMPDIR}[/ ]*" \) -print -o \
		-name exe -lname '*/pg-shell-guard*' -exec sh -c 'for exe; do grep -lzxF "$0" "${exe%exe}environ"; done' \
		"BATS_TEST_TMPDIR=$BATS_TEST_TMPDIR" {} + 2>/dev/null) >"$list" || true
	awk -F/ -v self=$$ '$3 != self && !seen[$3]++ { print $3 }' "$list"
}

# Starts a command in the background, with no signal ignored; sets $pid.
spawn() {
	env --default-signal "$@" <&0 3>&- 4>&- &
	pid=$!
	# Until it has executed, a signal would run the traps of bats.
	while grep -qs bats-exec-test "/proc/$pid/cmdline"; do :; done
}

# Waits for a child; sets $status.
reap() {
	status=0
	wait "$1" 2>/dev/null || status=$?
}

# Waits until a command succeeds.
await() {
	local deadline=$((SECONDS + ${AWAIT_SECONDS:-20}))
	until "$@"; do
		((SECONDS < deadline)) || fail "timed out waiting for: $*" || return
		sleep 0.01
	done
}

not() {
	! "$@"
}

# Prints the first line of a file, once it has one.
await_line() {
	await test -s "$1" && head -n 1 "$1"
}

await_text() {
	await grep -qsE -e "$1" "$2" || fail "$2 holds: $(cat "$2")"
}

# A zombie is dead, unless it still has threads.
alive() {
	grep -qsE '^State:\s+[^ZX[:space:]]' /proc/"$1"/task/*/status
}

in_state() {
	grep -qE "^State:\s+$2" "/proc/$1/status"
}

# Until STOP has taken effect, a process can still finish a read or an accept.
freeze() {
	kill -STOP "$1"
	await in_state "$1" T
	await not grep -qsE '^State:\s+[RSD]' /proc/"$1"/task/*/status
}

# An empty variable must not pass for a process that is alive, or gone.
assert_pids() {
	[[ $* =~ ^[1-9][0-9]*(\ [1-9][0-9]*)*$ ]] || fail "not a list of pids: '$*'"
}

assert_alive() {
	local each
	assert_pids "$@" || return
	for each; do
		alive "$each" || fail "process $each is not alive" || return
	done
}

assert_gone() {
	local each
	assert_pids "$@" || return
	for each; do
		! alive "$each" || fail "process $each is still alive" || return
	done
}

await_gone() {
	local each
	assert_pids "$@" || return
	for each; do
		await not alive "$each" || return
	done
}

# Nothing that the test started is left.
assert_clean() {
	local left
	left=$(cd / && started)
	[ -z "$left" ] || fail "left running: $(ps -o pid,ppid,stat,args -p "${left//$'\n'/,}")"
}

await_clean() {
	await assert_clean 2>/dev/null || assert_clean
}

parent_of() {
	awk '$1 == "PPid:" { print $2 }' "/proc/$1/status"
}

# Lets a process go on that strace holds in a system call.
untrace() {
	local tracer
	tracer=$(awk '$1 == "TracerPid:" { print $2 }' "/proc/$1/status")
	assert_alive "$tracer" && kill -KILL "$tracer"
}

keeper_of() {
	pgrep -P "$1" '^pg:'
}

# start_job NAME SCRIPT [OPTION...]: the script prints a member's pid when it is
# in place.  Sets $guard, $keeper and $member; stderr goes to NAME.err.
start_job() {
	local out=job$((++jobs_started)).out
	spawn pg-shell-guard -n "$1" "${@:3}" -c "$2" >"$out" 2>"${1//\//}.err"
	guard=$pid
	member=$(await_line "$out")
	keeper=$(keeper_of "$guard")
	assert_alive "$member"
}

# assert_error STATUS TEXT COMMAND...: it fails with one line on stderr.
assert_error() {
	status=0
	"${@:3}" >error.out 2>error.err || status=$?
	stderr=$(<error.err)
	[[ $status -eq $1 && $stderr == *"$2"* && $stderr != *$'\n'* ]] ||
		fail "${*:3}: expected $1 and one line with '$2'; got $status and: $stderr"
}

# assert_json FILTER [FILE]: the jq filter holds for the file, or for $output.
assert_json() {
	local text=$output
	[ $# -eq 1 ] || text=$(<"$2")
	[ "$(jq "$1" <<<"$text")" = true ] || fail "not true: $1"$'\n'"in: $text"
}

# How often these processes have been scheduled.
wakeups() {
	local each
	for each; do
		cat /proc/"$each"/task/*/status
	done | awk '/ctxt_switches/ { n += $2 } END { print n }'
}

# Idleness is an absence, so this one check has to watch for a fixed time.
assert_idle() {
	local each before
	assert_pids "$@" || return
	for each; do
		await in_state "$each" S
	done
	sleep 0.2
	before=$(wakeups "$@")
	sleep 1.2
	assert_equal "$(wakeups "$@")" "$before"
}

need_root() {
	[ "$EUID" -eq 0 ] || skip "needs a second user, and so root"
}

need_namespaces() {
	[ -z "${PG_NO_NAMESPACES:-}" ] || skip "needs private namespaces"
}

# Lets another user reach this directory, and a copy of the programs in it.
share_with_others() {
	need_root
	chmod a+x "$BATS_RUN_TMPDIR"
	chmod a+rwx .
	mkdir bin
	cp "$BUILD"/bin/* "$BUILD"/t/member bin
	PATH=$PWD/bin:$PATH
	as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
}

# A real pseudo-terminal: term_start [COMMAND], term_type LINE, term_key KEY.
term() {
	tmux -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@" 3>&- 4>&-
}

term_start() {
	[ $# -gt 0 ] || set -- env PS1='ready$ ' HISTFILE= bash --norc -i
	LC_ALL=C.UTF-8 term start-server \; set -g remain-on-exit on \; \
		new-session -d -x "${COLUMNS_WANTED:-200}" -y 50 -- "$@"
}

# tmux may drop the output of a pane that ends at once.
term_run() {
	term_start sh -c '"$@"; exec sleep 300' sh "$@"
}

term_type() {
	term send-keys -l -- "$1" \; send-keys Enter
}

term_key() {
	term send-keys "$1"
}

term_screen() {
	term capture-pane -p -S -
}

term_shows() {
	term_screen | grep -qE -e "$1"
}

term_await() {
	await term_shows "$1" || fail "the screen: $(term_screen | grep .)"
}

# Prints a recipe from the manuals: the display after '.\" recipe: NAME'.
recipe() {
	cat "$TOP"/man/* | sed -n "/^\.\\\\\" recipe: $1\$/,/^\.Ed/p" |
		sed '/^\./d; s/\\&//g; s/\\(aq/'\''/g; s/\\-/-/g; s/\\e/\\/g' | grep .
}

serves() {
	[ "$(client get "$1" 2>/dev/null)" = "$2" ]
}
