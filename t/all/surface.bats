#!/usr/bin/env bats
# The parsers, --help, the source and the manuals say the same.

load ../lib/common
load ../lib/surface

# manual PAGE...: as plain text.
manual() {
	(cd "$TOP/man" && mandoc -T ascii -O width=999 "$@") | sed 's/.\x08//g'
}

# The JSON keys and the names of variables in a folder of the source.
names_in() {
	find "$TOP/$1" -name '*.[ch]' -exec cat {} + | tr -s ' \t\n' ' ' |
		grep -oP 'json_\w+\( ?[^,()]+, "\K[a-z_]+(?=")|"\K[A-Z]+(_[A-Z]+)+(?==?")' | sort -u
}

# The library's names that have been linked into a tool.
names_linked() {
	tr '\0' '\n' <"$BUILD/bin/$1" | grep -axFf <(names_in common) | sort -u
}

# assert_mentions TEXT WORD...
assert_mentions() {
	local word missing=()
	for word in "${@:2}"; do
		grep -qw -e "$word" <<<"$1" || missing+=("$word")
	done
	[ ${#missing[@]} -eq 0 ] || fail "the manual of $tool does not mention: ${missing[*]}"
}

@test "each option in --help is known to the parser, and takes a value if --help says so" {
	for tool in "${tools[@]}"; do
		options "$tool" >table
		grep -q -e --version table
		while IFS=, read -r short long value; do
			if [ -n "$value" ]; then
				run ! "$tool" "${short:-$long}"
				assert_output --partial -- "$long needs a value"
			else
				run ! "$tool" "$long=x"
				assert_output --partial -- "$long takes no value"
			fi
		done <table
	done
}

@test "--help and the manual list the same options" {
	for tool in "${tools[@]}"; do
		diff -u --label "$tool --help" <(options "$tool" | cut -d, -f1,2 | grep -oE '[^,]+' | sort -u) \
			--label "$tool.1" <(grep '^\.It Fl' "$TOP/man/$tool.1" | grep -oE 'Fl [^ ]+' | sed 's/Fl /-/' | sort -u)
	done
}

@test "each tool's own JSON fields and variables are in its manual" {
	names_in cmd | grep -qx members
	for tool in "${tools[@]}"; do
		mapfile -t names < <(names_in "cmd/$tool")
		assert_mentions "$(manual "$tool.1")" "${names[@]}"
	done
}

@test "the JSON fields and variables that a tool has from the library are in its manual or in pg-tools.7" {
	names_linked pg-adopt | grep -qx LISTEN_FDS
	for tool in "${tools[@]}"; do
		mapfile -t names < <(names_linked "$tool")
		pages=("$tool.1" pg-tools.7)
		# It passes sockets as pg-adopt does, and says so.
		[ "$tool" != pg-handoff ] || pages+=(pg-adopt.1)
		assert_mentions "$(manual "${pages[@]}")" "${names[@]}"
	done
}

@test "pg-status has the same columns in its parser, its --help and its manual" {
	tool=pg-status
	mapfile -t columns < <(pg-status -o nothing 2>&1 | sed 's/.* //' | tr ',[:upper:]' '\n[:lower:]')
	assert_regex "${columns[*]}" '\<pid\>'
	assert_equal "$(pg-status --help | sed -n '/^Columns:/,/^$/p' | grep -ow '[a-z]*' | xargs)" "${columns[*]}"
	assert_mentions "$(manual pg-status.1)" "${columns[@]}"
}

@test "each exit status that a tool names is in its manual" {
	for tool in "${tools[@]}"; do
		grep -rhowE 'EXIT_[A-Z_]+' "$TOP/cmd/$tool" >names
		# pg-status shares its selectors' errors with pg-destroy, but never refuses.
		[ "$tool" != pg-status ] || sed -i /EXIT_REFUSED/d names
		[[ $("$tool" --help) != *COMMAND* ]] || printf '%s\n' EXIT_CANNOT_RUN EXIT_NOT_FOUND >>names
		mapfile -t codes < <(grep -rhwFf names "$TOP"/{cmd,common} | sed -nE 's/^\tEXIT_\w+ = ([0-9]+),.*/\1/p')
		[ ${#codes[@]} -ge 2 ]
		assert_mentions "$(sed -n '/^\.Sh EXIT STATUS/,/^\.Sh /p' "$TOP/man/$tool.1" | grep '^\.It')" "${codes[@]}"
	done
}

@test "--help fits 80 columns" {
	for tool in "${tools[@]}"; do
		run -1 grep -E '.{81}' <("$tool" --help)
	done
}

@test "every tool gives the one version" {
	for tool in "${tools[@]}"; do
		assert_equal "$("$tool" --version)" "$tool (pg-tools) $(grep -rhoP '^#define VERSION "\K[^"]+' "$TOP/common")"
	done
}
