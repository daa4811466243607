#!/usr/bin/env bats
# Real work under the guard.

load ../lib/common

@test "make -j with the guard as its SHELL keeps its jobserver" {
	cat >Makefile <<-'EOF'
		all: ; +$(MAKE) -s left right
		left: ; touch $@.up; until [ -e right.up ]; do sleep 0.01; done; echo $$PG_JOB
		right: ; touch $@.up; until [ -e left.up ]; do sleep 0.01; done; member daemon >leak; until [ -s leak ]; do sleep 0.01; done
	EOF
	run -0 --separate-stderr make -s -j3 SHELL=pg-shell-guard .SHELLFLAGS='--linger 50ms -c'
	assert_output --regexp '^[a-f][0-9a-f]{11}$'
	assert_gone "$(<leak)"
	[[ $stderr != *jobserver* ]]
}

@test "a node program's detached children end with it" {
	cat >app.js <<-'EOF'
		const { fork, spawn } = require("child_process");
		if (process.send) {
			process.on("message", (n) => process.send(n * 2));
		} else {
			const daemon = spawn("sleep", ["300"], { detached: true, stdio: "ignore" });
			fork(__filename).on("message", (n) => console.log(n === 42 ? daemon.pid : 0)).send(21);
		}
	EOF
	start_job app 'node app.js'
	kill -KILL "$guard"
	await_gone "$keeper"
	assert_clean
}

@test "a Python pool works, and its helper processes are no leak" {
	cat >pool.py <<-'EOF'
		import multiprocessing
		if __name__ == "__main__":
		    with multiprocessing.get_context("forkserver").Pool(3) as pool:
		        print(sum(pool.map(abs, range(-100, 0))))
	EOF
	run -0 pg-shell-guard --fail-on-leak python3 pool.py
	assert_output 5050
	assert_clean
}

@test "this project's own tests pass under the guard" {
	run -0 env -i PATH="${PATH#*libexec/bats-core:}" BUILD="$BUILD" PG_NO_NAMESPACES=1 \
		pg-shell-guard -q --linger 0 "$TOP/t/run" "$TOP/t/shell-guard/options.bats" 3>&-
	assert_line --regexp '^[1-9][0-9]* passed, 0 failed$'
}
