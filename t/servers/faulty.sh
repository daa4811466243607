#!/bin/bash
# A cooperative peer that goes wrong: faulty.sh WORD FAULT.  Where it should say
# WORD, it dies, hangs, closes the channel, or says it a byte at a time, late.

say() {
	local i
	[ "$1" = "$word" ] || {
		echo "$1" >&"$PG_CONTROL_FD"
		return
	}
	echo "$PG_GENERATION faults" >>said
	case $fault in
	dies) exit 9 ;;
	hangs) exec sleep 300 ;;
	closes) exec sleep 300 {PG_CONTROL_FD}>&- ;;
	babbles) while echo alive; do sleep 0.05; done >&"$PG_CONTROL_FD" ;;
	stutters)
		for ((i = 0; i < ${#1}; i++)); do
			printf %s "${1:i:1}"
			sleep "$pause"
		done >&"$PG_CONTROL_FD"
		printf '\r\n' >&"$PG_CONTROL_FD"
		;;
	esac
}

word=${1:-} fault=${2:-} pause=${3:-0.01}
say hello
while read -r order <&"$PG_CONTROL_FD"; do
	echo "$PG_GENERATION $order" >>said
	case $order in
	begin | resume)
		exec 9>>writer
		flock -n 9 || echo "$PG_GENERATION" >>overlap
		[ "$order" = begin ] && answer=ready || answer=resumed
		;;
	drain) answer=drained ;;
	seal) exec 9>&- && answer=sealed ;;
	commit) exit 0 ;;
	esac
	say "$answer"
done
