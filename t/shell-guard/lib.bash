# What the guard's tests share.

# The guard's command, which writes its pid to "shell", has ended and been reaped.
await_lingering() {
	await test ! -e "/proc/$(await_line shell)"
	await in_state "$(keeper_of "$1")" S
}
