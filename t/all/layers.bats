#!/usr/bin/env bats
# t/layers, which "make lint" runs, refuses each thing that it is there to refuse.

load ../lib/common

# A small source tree that keeps the rules.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p t {.,build/obj}/{common/{base,proc,job},cmd/pg-tool}
	cp "$TOP/t/layers" t
	echo 'void low(void);' >common/base/low.h
	echo 'void high(void);' >common/job/high.h
	echo 'void low(void) {}' >common/base/low.c
	printf '#include "base/low.h"\nconst char *path = "/proc/self"; void middle(void) { low(); }\n' >common/proc/middle.c
	echo 'void middle(void); void high(void) { middle(); }' >common/job/high.c
	echo 'void step(void); int main(void) { step(); }' >cmd/pg-tool/main.c
	echo 'void high(void); void step(void) { high(); }' >cmd/pg-tool/step.c
}

layers() {
	for source in */*/*.c; do
		cc -iquote common -c -o "build/obj/${source%c}o" "$source"
	done
	BUILD=build t/layers
}

@test "the layer check passes a tree that keeps the rules" {
	run -0 layers
}

@test "the layer check refuses a call to a higher folder" {
	echo 'void high(void); void other(void) { high(); }' >common/base/other.c
	run -1 layers
	assert_output 'common/base/other.c may not use common/job/high.c'
}

@test "the layer check refuses an include from a higher folder" {
	echo '#include "job/high.h"' >>common/base/low.h
	run -1 layers
	assert_output 'common/base/low.h may not use common/job/high.h'
}

@test "the layer check refuses a circle of calls in a tool" {
	echo 'int main(void); void again(void) { main(); }' >>cmd/pg-tool/step.c
	run -1 layers
	assert_output --partial cmd/pg-tool/step.c
}

@test "the layer check refuses a path in /proc outside common/proc" {
	echo 'const char *own = "/proc/self/fd";' >>cmd/pg-tool/step.c
	run -1 layers
	assert_output --partial 'only common/proc may know /proc'
}
