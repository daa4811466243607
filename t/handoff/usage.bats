#!/usr/bin/env bats
# Mistakes on the command line, and finding the guard.

load ../lib/common
load ../lib/handoff

@test "bad options get one line before anything is bound or started" {
	while IFS='|' read -r code expected words; do
		read -ra options <<<"$words"
		assert_error "$code" "$expected" pg-handoff "${options[@]}"
	done <<-'EOF'
		125|no command|-l unix:sock
		125|no listener|-S ctl --export nginx touch ran
		125|bad --listen|-S ctl -l unix:sock -l 80x touch ran
		125|bad --ready 'soon'|-l unix:sock --ready soon touch ran
		125|taken by a socket|-l unix:sock --ready fd:3 touch ran
		125|shorter than --ready-timeout|-l unix:sock --ready delay:1m touch ran
		125|choose one|-l unix:sock --exclusive --cooperative touch ran
		125|--lock needs|-l unix:sock --lock f touch ran
		125|begins with /|-S ctl -l unix:sock --allow releases/* touch ran
		125|need a control socket|-l unix:sock --allow-uid 5 touch ran
		125|cannot write the pid file|-S ctl -l unix:sock --pidfile no/such touch ran
		127|cannot run 'no-such-server'|-S ctl -l unix:sock no-such-server
		125|use --swap|-S ctl swap
		127|an option missing|-S ctl 8080 true
		1|from descriptor 3|-l unix:sock false
		2|-S PATH|--swap
		2|option --nonsense|--nonsense -S ctl --swap
		2|takes only -S and -J|-S ctl --settle 1 --swap
		1|no pg-handoff listens|-S ctl --swap
		1|no pg-handoff listens|-S ctl --query
	EOF
	[[ ! -e ran && ! -e sock && ! -e ctl ]]
}

@test "pg-handoff finds the guard beside itself, then on PATH" {
	mkdir alone
	cp "$BUILD/bin/pg-handoff" alone
	run -7 env PATH=/usr/bin:/bin "$BUILD/bin/pg-handoff" -l 8080 sh -c 'exit 7'
	run -7 alone/pg-handoff -l 8080 sh -c 'exit 7'
	assert_error 125 'cannot find pg-shell-guard' env PATH=/nowhere alone/pg-handoff -l 8080 /bin/true
}
