#!/bin/sh
# counter.c, in shell.  A shell cannot accept, so "reply once" answers one
# request for it, and fails instead when there is an order to read.

say() {
	echo "$1" >&"$PG_CONTROL_FD"
}

serve() {
	exec 9<>count
	flock -n 9 || exit 1
	read -r count <&9 || count=0
	say "$1"
	while reply once $((count + 1)); do
		count=$((count + 1))
		echo "$count" 1<>count
	done
}

say hello
while read -r order <&"$PG_CONTROL_FD"; do
	case $order in
	begin) serve ready ;;
	resume) serve resumed ;;
	drain) say drained ;;
	seal) exec 9>&- && say sealed ;;
	commit) exit 0 ;;
	esac
done
