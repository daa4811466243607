#!/usr/bin/env bats
# The recipes in pg-handoff.1, run as they are printed.

load ../lib/common
load ../lib/handoff

# The recipe, with this test's directory for /srv/app.
here() {
	recipe "$1" | sed "s|/srv/app|$PWD|g; s|/run/app|$PWD|g"
}

# Packs a release for npm.  It answers with NAME, and fails the path FAILS.
pack() {
	mkdir "$1"
	echo '{ "scripts": { "start": "node app.js" } }' >"$1/package.json"
	cat >"$1/app.js" <<-EOF
		require("http").createServer((req, res) => {
			res.statusCode = req.url == "$2" ? 500 : 200;
			res.end((process.env.GREETING ?? "$1") + "\n");
		}).listen(3000);
	EOF
	tar -cf "$1.tar" -C "$1" .
}

# Release one has been deployed by the script, and is under load.
deploy_first() {
	here deploy >deploy.sh
	pack one
	sh deploy.sh one.tar 3>&-
	first=$(readlink current)
	start_load 3000
}

@test "the manual's first example starts npm, swaps it and stops it" {
	pack one
	pack two
	cp one/* .
	spawn sh -c "exec $(recipe npm)" >/dev/null 2>log
	await_state serving
	start_load 3000
	cp two/* .
	sh -c "$(recipe npm-swap)"
	serves 3000 two
	assert_no_request_lost
}

@test "the deploy script starts the first release, and swaps to the second" {
	deploy_first
	serves 3000 one
	pack two
	sh deploy.sh two.tar
	serves 3000 two
	assert_equal "$(query directory)" "$(realpath current)"
	assert_no_request_lost
}

@test "the deploy script keeps users from a release that fails its health check" {
	deploy_first
	pack sick /up
	run -1 sh deploy.sh sick.tar
	assert_output --partial '500 from /up'
	assert_equal "$(readlink current)" "$first"
	assert_no_request_lost
	assert_equal "$(sort -u bodies)" one
}

@test "the deploy script rolls back a release that fails its smoke test" {
	deploy_first
	pack flawed /smoke
	run -1 sh deploy.sh flawed.tar
	grep -qx flawed bodies
	serves 3000 one
	assert_equal "$(readlink current)" "$first"
	assert_no_request_lost
}

@test "an environment file is read afresh for each generation" {
	pack one
	ln -s one current
	echo GREETING=hello >./env
	spawn sh -c "exec $(here environment)" >/dev/null 2>log
	await serves 3000 hello
	await_state serving
	echo "GREETING='good day'" >./env
	ask --swap
	serves 3000 'good day'
}

@test "pg-handoff outlives the shell and the terminal that started it" {
	pack one
	ln -s one current
	here detached >start
	term_start
	term_type '. ./start; echo "status $?"'
	term_await '^status 0'
	serves 3000 one
	shell=$(term display -p '#{pane_pid}')
	term kill-server
	await_gone "$shell"
	run -0 ask --swap
	assert_output --regexp '^committed: generation 2 '
}

assert_unprivileged_on_80() {
	await_state serving
	ask --swap
	serves 80 gunicorn
	assert_equal "$(ps -o user= -p "$(query pid)")" www-data
}

@test "root binds port 80 with -l, for a server that runs as another user" {
	share_with_others
	cp "$TOP/t/servers/app.py" .
	spawn sh -c "exec $(here port-80-given)" 2>log
	assert_unprivileged_on_80
}

@test "an ordinary user's server binds port 80 for itself, with one capability" {
	share_with_others
	cp "$TOP/t/servers/app.py" .
	spawn sh -c "exec $(here port-80-own)" 2>log
	assert_unprivileged_on_80
}
