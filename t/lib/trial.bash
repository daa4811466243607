# What t/long/faults and t/long/crashes share.  Each has a PID namespace to itself.

cd "$(mktemp -d)" || exit 2
trap 'rm -rf "$PWD"' EXIT

ours() {
	pgrep -r R,S,D,T,t "$@" '^(member|reply|gated.sh|pg[-:].*)$'
}

none_left() {
	! ours >/dev/null
}

# Whatever takes this long has hung.
await() {
	local deadline=$((SECONDS + 40))
	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 0.005
	done
}

ended() {
	! kill -0 "$1" 2>/dev/null
}

broke() {
	problem=${problem:-$1}
	return 1
}

in_phase() {
	[[ $(timeout 1 pg-handoff -S ctl --query) == "$1":* ]]
}

# The pg-handoff $resident serves, or has ended.
settled() {
	ended "$resident" || in_phase serving
}

# Every request to $address is answered by the generation that is said to serve.
steered() {
	rm -f bodies
	client -n 5 run "$address" bodies &&
		await answered && [[ $(<answer) =~ \"generation\":\ ([0-9]+) ]] &&
		[ "$(sort -u bodies)" = "${BASH_REMATCH[1]}" ]
}

answered() {
	timeout 1 pg-handoff -S ctl --query -J >answer
}

# trial LABEL COMMAND...: runs it in an empty directory, and says if it broke.
trial() {
	problem=
	rm -f ./*
	"${@:2}" >output 2>&1
	await none_left || broke "it left $(ours -l | xargs)"
	[ -n "$problem" ] || return 0
	echo "$1: $problem"
	sed '/ Killed /d; s/^/    /' output | uniq
	ours | xargs -r kill -KILL
	return 1
} 2>/dev/null
