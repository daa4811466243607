# What the tests of --help, the manuals and the completions share.

tools=(pg-adopt pg-destroy pg-handoff pg-shell-guard pg-status)

# Prints "SHORT,LONG,VALUE" for each option in a tool's --help.
options() {
	"$1" --help | sed -nE 's/^  ((-.),|   ) (--[a-z-]+) ([^ ]*).*/\2,\3,\4/p'
}
