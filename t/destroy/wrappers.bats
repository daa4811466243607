#!/usr/bin/env bats
# The stop signal arrives once, though wrappers pass it on; under a guard or not.

load ../lib/common

# Logs who sent each TERM, until a PROF ends it.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cat >spy.py <<-'EOF'
		import os, signal, sys
		signals, parent = [signal.SIGTERM, signal.SIGPROF], os.getppid()
		senders = {parent: "parent", int(open(f"/proc/{parent}/stat").read().split(") ")[1].split()[1]): "grandparent"}
		signal.pthread_sigmask(signal.SIG_BLOCK, signals)
		print(os.getpid(), file=open("ready", "w"), flush=True)
		while (info := signal.sigwaitinfo(signals)).si_signo == signal.SIGTERM:
		    print(senders.get(info.si_pid, "other") if "deep" in sys.argv or info.si_pid == parent else "other", file=open("log", "a"), flush=True)
	EOF
	mkfifo gate
	spy=(/usr/bin/python3 spy.py)
}

await_asleep() {
	member=$(await_line ready)
	await in_state "$member" S
	await in_state "$(parent_of "$member")" S
}

# job_stop ARGUMENT...: once the file "ready" names a member, stops the job.
job_stop() {
	spawn pg-shell-guard -g 1h "$@"
	await_asleep
	kill "$pid"
}

tree_stop() {
	spawn "$@"
	await_asleep
	spawn pg-destroy -q -g 1h "$pid"
}

assert_sender() {
	await test -s log
	kill -PROF "$member"
	reap "$pid"
	assert_equal "$(<log)" "$1"
}

npm_prepare() {
	printf '{ "scripts": { "start": "exec %s" } }\n' "${spy[*]}" >package.json
	export HOME=$PWD npm_config_update_notifier=false npm_config_loglevel=silent
}

need_sudo() {
	sudo -n true 2>/dev/null || skip "needs to run sudo"
}

@test "under a guard, only npm signals its server" {
	npm_prepare
	job_stop npm start
	assert_sender parent
}

@test "in a tree, only npm signals its server" {
	npm_prepare
	tree_stop npm start
	assert_sender parent
}

@test "under a guard, only sudo signals its command" {
	need_sudo
	job_stop sudo "${spy[@]}"
	assert_sender parent
}

@test "in a tree, only sudo signals its command" {
	need_sudo
	tree_stop sudo "${spy[@]}"
	assert_sender parent
}

# bats test_tags=core
@test "under a guard, only tini signals its command" {
	job_stop tini -s -- "${spy[@]}"
	assert_sender parent
}

@test "in a tree, only tini signals its command" {
	tree_stop tini -s -- "${spy[@]}"
	assert_sender parent
}

@test "down a chain of sudo, tini and npm, the signal arrives once" {
	need_sudo
	npm_prepare
	job_stop sudo -E env "PATH=$PATH" tini -s npm start
	assert_sender parent
}

@test "with --leader-first, a wrapper that outlives the leader alone signals its command" {
	job_stop --leader-first sh -c 'tini -s -- "$@" & wait' sh "${spy[@]}"
	assert_sender parent
}

# below_shell SENDER WRAPPER...: a shell that outlives TERM stands in between.
below_shell() {
	job_stop "${@:2}" sh -c 'trap : TERM; "$@"; :' sh "${spy[@]}" deep
	assert_sender "$1"
}

@test "only dumb-init signals the server behind its shell" {
	below_shell grandparent dumb-init
}

@test "only tini -g signals the server behind its shell" {
	below_shell grandparent tini -sp SIGUSR2 -g --
}

@test "only timeout signals the server behind its shell" {
	below_shell grandparent timeout 1h
}

@test "the guard signals a server behind the shell of dumb-init --single-child" {
	below_shell other dumb-init --single-child
}

@test "the guard signals a server behind the shell of a plain tini" {
	below_shell other tini -s -- env -u -g
}

@test "the guard signals a server behind the shell of timeout --foreground" {
	below_shell other setsid -w timeout -k 1h --foreground 1h
}

# nginx logs the sender of each signal.
nginx_prepare() {
	cat >nginx.conf <<-EOF
		daemon off; pid nginx.pid; error_log log notice; events {}
	EOF
	nginx=(sh -c '(until pgrep -xf "nginx: worker process" -P $$ >ready; do sleep 0.01; done) &
		exec nginx -e log -p . -c nginx.conf')
}

assert_worker_told_by_master() {
	reap "$pid"
	master=$(sed -n 's/.* \([0-9]*\)#[0-9]*: start worker processes/\1/p' log)
	assert_equal "$(grep " $member#.*exiting$" log | grep -vc "received from")" 1
	run ! grep -P " $member#.*SIGTERM\) received from (?!$master,)" log
	assert_gone "$member"
}

@test "under a guard, only nginx's master stops its worker" {
	nginx_prepare
	job_stop "${nginx[@]}"
	assert_worker_told_by_master
}

@test "in a tree, only nginx's master stops its worker" {
	nginx_prepare
	tree_stop "${nginx[@]}"
	assert_worker_told_by_master
}

@test "a server with a handler for one TERM gets no second when its wrapper ends first" {
	cat >server.js <<-'EOF'
		const fs = require("fs");
		process.once("SIGTERM", () => setImmediate(() => fs.writeFileSync("stopping", "")));
		setInterval(() => fs.existsSync("go") && process.exit(fs.writeFileSync("clean", "")), 10);
		fs.writeFileSync("ready", process.pid + "\n");
	EOF
	cat >wrapper.py <<-'EOF'
		import os, signal, subprocess, time
		signal.signal(signal.SIGTERM, lambda *_: server.terminate())
		subprocess.Popen("exec spy log TERM >spying", shell=True)
		while not os.path.exists("spying") or not os.path.getsize("spying"): time.sleep(0.01)
		server = subprocess.Popen(["node", "server.js"])
		while not os.path.exists("stopping"): time.sleep(0.01)
	EOF
	job_stop python3 wrapper.py
	await_text TERM log # its sibling has been released
	echo >go
	reap "$pid"
	[ -e clean ]
}

# A parent that catches TERM, passes nothing on, and then does this.
deaf() {
	deaf=(python3 -c "import signal, subprocess, sys
signal.signal(signal.SIGTERM, lambda *_: $1)
subprocess.call(sys.argv[1:])")
}

@test "the child of a parent that forwards nothing is signalled when that parent ends" {
	deaf '__import__("os")._exit(0)'
	job_stop sh -c 'trap : TERM; "$@"; until [ -s log ]; do sleep 0.01; done' sh "${deaf[@]}" "${spy[@]}"
	assert_sender other
}

# bats test_tags=core
@test "under a guard, a parent that forwards nothing holds its child up for half of the grace period" {
	deaf None
	job_stop -g 3s --report report "${deaf[@]}" sh -c 'exec spy log TERM >ready'
	reap "$pid"
	assert_equal "$(<log)" TERM
	assert_json '.stopped == 2 and .killed == 0' report
}

@test "in a tree, a parent that forwards nothing holds its child up for half of the grace period" {
	deaf None
	spawn "${deaf[@]}" sh -c 'exec spy log TERM >ready'
	await_asleep
	run -0 pg-destroy -g 3s "$pid"
	assert_output --partial '2 stopped, 0 killed'
	assert_equal "$(<log)" TERM
}

@test "a wrapper below a parent that forwards nothing still is the only one to signal its command" {
	deaf None
	job_stop -g 6s "${deaf[@]}" tini -s -- "${spy[@]}"
	assert_sender parent
}

@test "a child that tini has signalled gets no second signal, however long it takes" {
	job_stop -g 1s --report report tini -s -- "${spy[@]}"
	reap "$pid"
	assert_equal "$(<log)" parent
	assert_json '.killed >= 1' report
}

@test "a child that is signalled late still has the whole grace period" {
	deaf None
	job_stop -g 4s "${deaf[@]}" sh -c 'trap "sleep 2.5; echo >clean; exit" TERM; echo $$ >ready; read -r _ <>gate'
	reap "$pid"
	[ -e clean ]
}

@test "a child that executes another program while it waits for its wrapper is signalled" {
	deaf 'open("told", "w").close()'
	job_stop -g 4s --report report "${deaf[@]}" sh -c 'trap : TERM; echo $$ >ready; read -r _ <>gate; exec sleep 300'
	await test -e told
	echo >gate
	reap "$pid"
	assert_json '.killed == 0' report
}

@test "a child that does not handle the signal is not left to its parent" {
	deaf None
	job_stop "${deaf[@]}" sh -c 'exec member hold >ready'
	await_gone "$member"
}

@test "a stopped child is woken for the signal that its wrapper passes on" {
	spawn pg-shell-guard -g 1h tini -s -- sh -c 'trap "echo >handled; exit" TERM; echo $$ >ready; kill -STOP $$; sleep 300 & wait'
	await in_state "$(await_line ready)" T
	kill "$pid"
	await test -e handled
}

@test "under a guard, a script with a trap delays nothing" {
	printf '#!/bin/bash\ntrap : TERM\n"$@"\n' >script
	chmod +x script
	job_stop ./script "${spy[@]}"
	assert_sender other
}

@test "in a tree, a shell with a trap delays nothing" {
	tree_stop sh -c 'trap : TERM; "$@"; :' sh "${spy[@]}"
	assert_sender other
}
