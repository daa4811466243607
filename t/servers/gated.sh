#!/bin/bash
# A server that waits in each phase of a swap for as long as a file hold.PHASE
# exists.  It serves nothing, but notes in "overlap" if it ever writes in company.

hold() {
	while [ -e "hold.$1" ]; do
		sleep 0.01 9>&-
	done
}

write() {
	exec 9>>writer
	flock -n 9 || echo "$PG_GENERATION" >>overlap
}

say() {
	hold "$1"
	echo "$2" >&"$PG_CONTROL_FD"
}

echo $$ >"pid.$PG_GENERATION"
if [ "$1" != cooperative ]; then
	[ "$1" = plain ] || write
	trap 'hold vacating; hold rolling-back; exit 0' TERM
	hold starting
	echo >&4
	sleep 300 9>&- &
	wait
	exit
fi

say hello hello
while read -r order <&"$PG_CONTROL_FD"; do
	case $order in
	drain) say draining drained ;;
	seal) exec 9>&- && say sealing sealed ;;
	begin) write && [ ! -e fail ] && say beginning ready || exit 1 ;;
	resume) write && say resuming resumed ;;
	commit) exit 0 ;;
	esac
done
