# What every part of the benchmark loads.  A part works in a directory of its
# own, and what its commands say on stderr is shown only if it fails.
set -eEu
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
exec 3>&2 2>errors
trap 'tail -n 5 errors >&3' ERR

# pm2 keeps its daemon's files there, and would ask the network for updates.
export PATH=$BUILD/npm/node_modules/.bin:$PATH PM2_HOME=$PWD/pm2 PM2_DISABLE_VERSION_CHECK=true PM2_DISCRETE_MODE=true
guard=$BUILD/bin/pg-shell-guard

# Ends the part unless each of these peers is installed.
need() {
	local peer
	for peer; do
		command -v "$peer" >/dev/null || { echo "$peer is missing; run: make setup-bench" >&3 && exit 1; }
	done
}

# row LABEL OURS PEER THEIRS: for figures that duel does not measure.
row() {
	printf '%-38s %8s  %-18s %8s %6s\n' "$1" "$2" "$3" "$4" "$(awk "BEGIN { if ($4 > 0) printf \"%.2f\", $2 / $4 }")"
}

# Starts a command that prints a line when it is ready; sets $pid.
start() {
	rm -f ready && mkfifo ready
	"$@" >ready &
	pid=$!
	read -r _ <ready
}

stop() {
	pg-destroy -qf "$@"
	wait "$@" || true
}

# A host of this many processes, with ten jobs of ten and a server among them.
host_start() {
	local job
	start crowd mixed "$1"
	host=("$pid")
	for job in {1..10}; do
		start pg-shell-guard -n "job$job" pg-adopt -l $((3000 + job)) crowd flat $(($1 < 100 ? 0 : 9))
		host+=("$pid")
	done
}
