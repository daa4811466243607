# What the tests of lanes share.  They deploy as people do: each release has a
# folder, and the link "current" names the one to run.

# release NAME [crash|hang|500]: makes it current.  It answers with its name.
release() {
	local folder=$BATS_TEST_TMPDIR/$1
	cp -r "$TOP/t/lanes/app" "$folder"
	echo "$1" >"$folder/index.html"
	echo '# nothing more' >"$folder/extra.conf"
	touch "$folder"/{up,"${2:-good}"}
	[ -z "${2:-}" ] || (cd "$folder" && spoil "$2")
	ln -sfn "$1" "$BATS_TEST_TMPDIR/current"
}

# A file whose server runs no code of ours redefines this, to make the fault.
spoil() {
	:
}

# spoil_configuration FAULT [LINE]: the line makes the server answer with a 500.
spoil_configuration() {
	case $1 in
	crash) echo nonsense >extra.conf ;;
	hang) rm extra.conf && mkfifo extra.conf ;;
	500) echo "$2" >extra.conf ;;
	esac
}

# serve [OPTION...] COMMAND...: starts pg-handoff on a good release, "one".
serve() {
	export HOME=$BATS_TEST_TMPDIR npm_config_update_notifier=false
	release one
	cd current || return
	start_handoff "$@"
	cd "$BATS_TEST_TMPDIR" || return
}

# load_on ADDRESS [OPTION...]: as start_load, with options for the client.
load_on() {
	spawn client -p 5000 "${@:2}" run "$1" bodies >load.out 2>&1
	loader=$pid
	await test -s bodies || fail "$(cat load.out log)"
}

# swap STATUS [TEXT]: a swap ends with that status, and its answer has that text.
swap() {
	run ask --swap
	# On a busy machine, the time may run out before a fault has shown.
	for _ in second third; do
		[[ $1 -ne 3 || $output != *'not ready'* || $output == *"${2:-}"* ]] || run ask --swap
	done
	[[ $status -eq $1 && $output == *"${2:-}"* ]] ||
		fail "expected $1 and '${2:-}'; got $status and: $output"$'\n'"$(tail -n 30 "$BATS_TEST_TMPDIR/log")"
}

# These releases have answered the load, and no other.
assert_answered_by() {
	assert_equal "$(sort -u bodies | xargs)" "$1"
}

# lanes_are COUNT [PORT]: so many sockets listen there.
lanes_are() {
	[ "$(ss -Hlntu "sport = :${2:-8080}" | wc -l)" -eq "$1" ]
}

one_job() {
	[ "$(pg-status -H | wc -l)" -eq 1 ]
}

assert_stops() {
	kill "$handoff"
	reap "$handoff"
	assert_clean
	lanes_are 0
}

# The four scenarios for a real server, whose options and command are "$@".
# They use these, which a test may set first.
address=8080 health=(--ready http:/up) last_seen='500 from /up'

swaps_unnoticed() {
	serve --settle 50ms "$@"
	await serves "$address" one
	load_on "$address"
	for name in two three; do
		release $name
		swap 0 committed
		assert_equal "$(client get "$address")" $name
		await_text $name bodies
	done
	await one_job
	assert_no_request_lost
	assert_answered_by 'one three two'
	assert_stops
}

# is_kept_from_users FAULT TEXT COMMAND...
is_kept_from_users() {
	serve --settle 50ms -g 1s "${health[@]}" "${@:3}"
	await serves "$address" one
	load_on "$address"
	release bad "$1"
	swap 3 "$2"
	await one_job
	assert_no_request_lost
	assert_answered_by one
}

crash_is_unnoticed() {
	is_kept_from_users crash 'exited with status' "$@"
}

hang_is_unnoticed() {
	is_kept_from_users hang 'not ready' --ready-timeout 2s "$@"
}

# Even a slow start must get as far as its first answer.
error_is_unnoticed() {
	is_kept_from_users 500 "$last_seen" --ready-timeout "${start_time:-4s}" "$@"
}

# next_is LINE...: the next generation of "./odd" is this Python, with kit.py.
next_is() {
	[ -e kit.py ] || cp "$TOP/t/lanes/kit.py" .
	printf '%s\n' '#!/usr/bin/python3 -BS' 'from kit import *' "$@" >odd.new
	chmod 755 odd.new
	mv odd.new odd
}

# odd_swaps ADDRESS...: ./odd is swapped twice, under load on each address.
odd_swaps() {
	local each generation loaders=()
	start_handoff --settle 0 "${options[@]}" ./odd
	for each; do
		await serves "$each" 1
		spawn client -c 2 -p 5000 run "$each" bodies >>load.out 2>&1
		loaders+=("$pid")
	done
	for generation in 2 3; do
		swap 0 committed
		for each; do
			assert_equal "$(client get "$each")" $generation
		done
	done
	await one_job
	await_text 3 bodies
	for each in "${loaders[@]}"; do
		kill "$each"
		wait "$each" || fail "$(cat load.out log)"
	done
}

# Asks for a swap in the background; end_swap STATUS waits for it.
begin_swap() {
	spawn pg-handoff -S ctl --swap >swap.out 2>&1
	swapper=$pid
}

end_swap() {
	reap "$swapper"
	[ "$status" -eq "$1" ] || fail "expected $1; got $status and: $(cat swap.out log)"
}

# queued COUNT: so many connections wait to be accepted.
queued() {
	[ "$(ss -Hlnt 'sport = :8080' | awk '{ n += $2 } END { print n }')" = "$1" ]
}
