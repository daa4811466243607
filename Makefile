# CC, CFLAGS, CPPFLAGS, LDFLAGS, PREFIX and DESTDIR are yours to set.

VERSION := $(shell sed -n 's/^.define VERSION "\(.*\)"/\1/p' common/base/version.h)
PREFIX ?= /usr/local
BUILD ?= build

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
LDFLAGS ?= -Wl,-z,relro,-z,now

SETUP_GOALS = $(filter setup%,$(MAKECMDGOALS))

# The wrappers are linked statically with musl, for glibc's start-up costs more
# than all of their work.  Set CC, or leave this empty, to link them as the rest.
ifeq ($(origin CC),default)
STATIC_CC ?= $(if $(SETUP_GOALS)$(shell command -v musl-gcc),musl-gcc)
endif
# Left to itself, musl-gcc runs the compiler that it was packaged with.
export REALGCC ?= gcc

# The fuzzer, the linters and the build for arm64 come from this LLVM.
LLVM = 22
CLANG = clang-$(LLVM)

# Debian's packages: to build, to test, to lint, and to compare with.
PACKAGES_BUILD = build-essential musl-tools libbsd-dev libsmartcols-dev
PACKAGES_CHECK = $(sort $(shell cat $(filter-out t/vm/%,$(wildcard t/*/packages))))
PACKAGES_CI = git dpkg-dev $(CLANG) clang-format-$(LLVM) clang-tidy-$(LLVM) libclang-rt-$(LLVM)-dev \
	shellcheck shfmt lintian binutils-$(CROSS) $(shell cat t/vm/packages)
PACKAGES_BENCH = catatonit tini dumb-init psmisc lsof s6 time haproxy
PACKAGES_NPM = tree-kill@1.2.2 kill-port@2.0.1 wait-on@9.5.1 pm2@7.1.5

TOOLS = $(notdir $(wildcard cmd/pg-*))
STATIC_TOOLS = $(if $(STATIC_CC),pg-shell-guard pg-adopt)
COMMON = $(wildcard common/*/*.c)
# musl-gcc sees neither libbsd nor the kernel's headers, nor glibc's extensions.
COMMON_HOSTED := $(shell grep -lE '^.include <(bsd/|linux/|pthread)' $(COMMON))
HELPERS = $(patsubst t/helpers/%.c,$(BUILD)/t/%,$(wildcard t/helpers/*.c)) $(BUILD)/t/counter
SOURCES = $(COMMON) $(wildcard cmd/*/*.c)

BASE_FLAGS = -std=gnu23 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -iquote common \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
COMPILE = $(BASE_FLAGS) -ffunction-sections -fdata-sections -MMD -MP $(CPPFLAGS) $(CFLAGS)
LINK = -Wl,--gc-sections,--as-needed $(CFLAGS) $(LDFLAGS)
# Each mapping less is a page fault less, in each of the guard's two processes.
STATIC_LINK = -static -Wl,-z,noseparate-code
LIBS = -lbsd -pthread

.PHONY: all help setup setup-ci setup-bench helpers check check-install check-vm \
	check-vm-host check-vm-arm64 restricted \
	sanitize fuzz soak demo bench layers lint format analyze cross old-headers install uninstall \
	deb dist clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

all: $(TOOLS:%=$(BUILD)/bin/%) $(BUILD)/libpg.a ## build the tools into build/bin

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

setup: ## install the Debian packages that the build and the tests need
	@t/setup $(PACKAGES_BUILD) $(PACKAGES_CHECK)

setup-ci: setup ## and those for the linters, the sanitizers, the package and the guests
	@t/setup $(PACKAGES_CI)

setup-bench: setup ## and the peers that the benchmark compares with
	@t/setup $(PACKAGES_BENCH)
	@npm install --prefix $(BUILD)/npm --save-exact --ignore-scripts --no-audit --no-fund $(PACKAGES_NPM)

# Objects are rebuilt when the compiler or its flags change.
$(BUILD)/flags: FORCE | $(SETUP_GOALS)
	@mkdir -p $(@D)
	@echo '$(CC) $(STATIC_CC) $(COMPILE) $(LINK)' | cmp -s - $@ || echo '$(CC) $(STATIC_CC) $(COMPILE) $(LINK)' >$@

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(COMPILE) -c -o $@ $<

$(BUILD)/musl/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(STATIC_CC) $(COMPILE) -c -o $@ $<

objects = $(patsubst %.c,$(BUILD)/$(1)/%.o,$(2))

$(BUILD)/libpg.a: $(call objects,obj,$(COMMON))
$(BUILD)/musl/libpg.a: $(call objects,musl,$(filter-out $(COMMON_HOSTED),$(COMMON)))
$(BUILD)/libpg.a $(BUILD)/musl/libpg.a:
	rm -f $@ && $(AR) rcs $@ $^

$(STATIC_TOOLS:%=$(BUILD)/bin/%): $(BUILD)/bin/%: $$(call objects,musl,$$(wildcard cmd/$$*/*.c)) $(BUILD)/musl/libpg.a
	@mkdir -p $(@D)
	$(STATIC_CC) $(LINK) $(STATIC_LINK) -o $@ $^

$(BUILD)/bin/pg-status: LIBS += -lsmartcols
$(BUILD)/bin/%: $$(call objects,obj,$$(wildcard cmd/$$*/*.c)) $(BUILD)/libpg.a
	@mkdir -p $(@D)
	$(CC) $(LINK) -o $@ $^ $(LIBS)

$(BUILD)/t/%: $(BUILD)/obj/t/helpers/%.o $(BUILD)/libpg.a
	@mkdir -p $(@D)
	$(CC) $(LINK) -o $@ $^ $(LIBS)

# floor must start as the guard does; the others start threads without clone3.
$(if $(STATIC_CC),$(addprefix $(BUILD)/t/,floor member client)): $(BUILD)/t/%: $(BUILD)/musl/t/helpers/%.o $(BUILD)/musl/libpg.a
	@mkdir -p $(@D)
	$(STATIC_CC) $(LINK) $(STATIC_LINK) -o $@ $^

$(BUILD)/t/counter: $(BUILD)/obj/t/servers/counter.o
	@mkdir -p $(@D)
	$(CC) $(LINK) -o $@ $^

helpers: $(HELPERS)

check: all helpers ## run the tests; TESTS=t/destroy picks some
	@BUILD=$(BUILD) t/run $(TESTS)

restricted: all helpers ## run the core tests as sandboxes and other users would; PARTS picks
	@BUILD=$(BUILD) t/restricted $(PARTS)

# The helpers stay as they are: a fork takes a sanitized program milliseconds.
SANITIZE = -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_CC ?= gcc $(CLANG)
sanitize: helpers ## run the tests under ASan and UBSan, with gcc and clang
	@set -e; for cc in $(SANITIZE_CC); do \
		$(MAKE) BUILD=$(BUILD)/$$cc-san CC=$$cc CFLAGS='$(SANITIZE)' all; \
		ln -sfn ../t $(BUILD)/$$cc-san/t; \
		BUILD=$(BUILD)/$$cc-san t/sanitized $(TESTS); \
	done

FUZZ_SECONDS ?= 60
$(BUILD)/fuzz/parsers: t/fuzz/parsers.c $(COMMON) $(filter-out %/main.c,$(wildcard cmd/pg-handoff/*.c))
	@mkdir -p $(@D)
	$(CLANG) $(BASE_FLAGS) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LIBS)

fuzz: $(BUILD)/fuzz/parsers ## fuzz the parsers for FUZZ_SECONDS (60)
	@BUILD=$(BUILD) t/isolate t/fuzz/run $(FUZZ_SECONDS)

soak: all helpers ## the long tests, for most of an hour; PARTS='jobs swaps' picks some
	@BUILD=$(BUILD) t/long/soak $(PARTS)

demo: all helpers ## show what the tools are for
	@BUILD=$(BUILD) t/isolate t/demo

bench: all helpers ## time the tools against their peers; PARTS='guard swap' picks some
	@BUILD=$(BUILD) t/bench/run $(PARTS)

C_FILES = $(wildcard common/*/*.[ch] cmd/*/*.[ch] t/*/*.c)
SH_FILES = $(shell shfmt -f .ci t cmd | grep -v '\.zsh$$')

layers: $(call objects,obj,$(SOURCES)) ## check that calls go one way
	BUILD=$(BUILD) t/layers

lint: layers ## that, the formatters' checks and the linters
	clang-format-$(LLVM) --dry-run -Werror $(C_FILES)
	printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P "$$(nproc)" -I {} clang-tidy-$(LLVM) --quiet {} -- $(BASE_FLAGS)
	shellcheck -x -P SCRIPTDIR $(SH_FILES)
	shfmt -d $(SH_FILES)
	mandoc -Tlint -Wwarning man/*

format: ## reformat the code
	clang-format-$(LLVM) -i $(C_FILES)
	shfmt -w $(SH_FILES)

# The analyzer takes what dup2(2) returns for a new descriptor, and its target for one in use.
ANALYZER = -fanalyzer -Wno-analyzer-fd-leak -Wno-analyzer-fd-use-without-check
analyze: ## build with -Werror and the static analyzer
	$(MAKE) BUILD=$(BUILD)/analyze CC=gcc CFLAGS='$(CFLAGS) -Werror $(ANALYZER)' all

# The headers of RHEL 8.  libbsd's and libsmartcols's are the host's.
$(BUILD)/rhel8: | $(SETUP_GOALS)
	micromamba create -qy -p $(abspath $@) --override-channels -c conda-forge kernel-headers_linux-64=4.18 sysroot_linux-64=2.28

old-headers: $(BUILD)/rhel8 ## compile against Linux 4.18 and glibc 2.28; needs micromamba and amd64
	gcc --sysroot=$</x86_64-conda-linux-gnu/sysroot -idirafter /usr/include -idirafter /usr/include/x86_64-linux-gnu \
		$(BASE_FLAGS) -Werror -fsyntax-only $(SOURCES)

# The guests' kernels, and Debian's arm64 packages, are fetched once and kept here.
VM_CACHE ?= $(BUILD)/vm
HOST_ARCH := $(shell dpkg --print-architecture 2>/dev/null)
$(VM_CACHE)/%/vmlinuz: t/vm/fetch | $(SETUP_GOALS)
	t/vm/fetch $* $(@D)

CROSS = aarch64-linux-gnu
ARM64 = $(abspath $(VM_CACHE))/arm64/root
ARM64_CC = $(CLANG) --target=$(CROSS) --sysroot=$(ARM64)
# With these, it does what musl-gcc would.
ARM64_MUSL = -Qunused-arguments -nostdlibinc -isystem $(ARM64)/usr/include/aarch64-linux-musl \
	-B $(ARM64)/usr/lib/aarch64-linux-musl -L $(ARM64)/usr/lib/aarch64-linux-musl
cross: $(VM_CACHE)/arm64/vmlinuz ## build everything for arm64, against Debian's arm64 packages
	$(MAKE) BUILD=$(BUILD)/arm64 AR=$(CROSS)-ar CFLAGS='$(CFLAGS) -Werror' CC='$(ARM64_CC)' \
		STATIC_CC='$(ARM64_CC) $(ARM64_MUSL)' all helpers

check-vm: check-vm-host $(if $(TESTS),,check-vm-arm64) ## test on Debian's kernel and systemd, and on arm64; TESTS picks

check-vm-host: all helpers $(VM_CACHE)/$(HOST_ARCH)/vmlinuz
	@BUILD=$(BUILD) VM_CACHE=$(VM_CACHE) t/vm/guest t/vm/run $(TESTS)

check-vm-arm64: cross
	@BUILD=$(BUILD)/arm64 VM_CACHE=$(VM_CACHE) ARCH=arm64 TAGS=arm64 t/vm/guest t/run $(TESTS)

# Each entry is DESTINATION:SOURCE.
INSTALLED = share/man/man7/pg-tools.7:man/pg-tools.7 \
	share/zsh/$(ZSH_FUNCTIONS)/_pg-tools:cmd/completions/pg-tools.zsh \
	$(foreach tool,$(TOOLS),bin/$(tool):$(BUILD)/bin/$(tool) share/man/man1/$(tool).1:man/$(tool).1 \
	share/bash-completion/completions/$(tool):cmd/completions/pg-tools.bash \
	share/fish/vendor_completions.d/$(tool).fish:cmd/completions/pg-tools.fish)
ZSH_FUNCTIONS ?= site-functions
# Under a shell's name, the guard runs that shell.  These must stay off PATH.
SHELL_LINKS = $(DESTDIR)$(PREFIX)/libexec/pg-tools
SHELLS = sh bash dash zsh

install: all ## install under DESTDIR and PREFIX (/usr/local)
	@set -e; for entry in $(INSTALLED); do \
		case $$entry in bin/*) mode=755 ;; *) mode=644 ;; esac; \
		install -vD -m $$mode "$${entry#*:}" "$(DESTDIR)$(PREFIX)/$${entry%%:*}"; \
	done
	@install -d "$(SHELL_LINKS)"
	@set -e; for shell in $(SHELLS); do ln -vsfn ../../bin/pg-shell-guard "$(SHELL_LINKS)/$$shell"; done

uninstall: ## remove what install put there
	@set -e; for entry in $(INSTALLED); do rm -vf "$(DESTDIR)$(PREFIX)/$${entry%%:*}"; done
	@set -e; for shell in $(SHELLS); do rm -vf "$(SHELL_LINKS)/$$shell"; done
	@test ! -d "$(SHELL_LINKS)" || rmdir -v --ignore-fail-on-non-empty "$(SHELL_LINKS)"

deb: all ## leave a Debian package in build/
	rm -rf $(BUILD)/deb $(BUILD)/pg-tools_*.deb
	$(MAKE) -s install DESTDIR=$(BUILD)/deb/debian/pg-tools PREFIX=/usr ZSH_FUNCTIONS=vendor-completions >/dev/null
	cmd/debian/build $(BUILD) $(VERSION) $(STATIC_TOOLS)

dist: ## leave a source tarball in build/
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/pg-tools-$(VERSION).tar.gz --transform 's|^|pg-tools-$(VERSION)/|' \
		--owner 0 --group 0 --sort name Makefile README LICENSE cmd common man t .ci .clang-* .gitignore

check-install: deb dist helpers ## install from the package, the tarball and a clone
	@BUILD=$(BUILD) t/run t/ship/install.bats

clean: ## remove what was built
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/*/common/*/*.d $(BUILD)/*/cmd/*/*.d $(BUILD)/*/t/*/*.d)
