# What the tests of pg-status and of the selectors share.

id_of() {
	cut -c 4- "/proc/$1/comm"
}

# Kills both guard processes of the job that start_job made last.
abandon() {
	kill -STOP "$guard" "$keeper"
	kill -KILL "$guard" "$keeper"
	await_gone "$guard" "$keeper"
}

# Waits until this pg-status --wait has looked at least once.
await_waiting() {
	await grep -qs poll "/proc/$1/wchan"
}
