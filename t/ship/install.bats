#!/usr/bin/env bats
# Each way to install, tried outside the checkout.  Run by "make check-install".

# Some of these build everything, maybe beside the rest of CI.
BATS_TEST_TIMEOUT=900

load ../lib/common
load ../lib/handoff

# A guarded job, a status, a destroy and a swap, with the tools in this directory.
works_from() {
	mkdir helpers
	cp "$BUILD"/t/{member,reply,client} helpers
	PATH=$1:$PWD/helpers:/usr/bin:/bin
	assert_equal "$(command -v pg-status)" "$1/pg-status"
	assert_regex "$("$1/../libexec/pg-tools/bash" -c 'echo "$PG_JOB $BASH_VERSION"')" '^[0-9a-f]+ [0-9]'
	start_job web 'member daemon; exec sleep 300'
	run -0 pg-status -J web
	assert_json "any(.jobs[0].members[]; .pid == $member)"
	pg-destroy -q web
	assert_gone "$member"
	start_handoff -l 8080 --settle 0 sh -c 'exec reply poll $PG_GENERATION'
	ask --swap
	await serves 8080 2
}

@test "the package has no lintian error" {
	run -0 lintian --fail-on error "$BUILD"/pg-tools_*.deb
}

@test "the package depends on three libraries and on nothing else" {
	run -0 dpkg-deb -f "$BUILD"/pg-tools_*.deb Depends
	assert_output --regexp '^libbsd0 [^,]*, libc6 [^,]*, libsmartcols1 [^,]*$'
}

@test "the tools work when installed from the package" {
	need_root
	need_namespaces
	# The host keeps its own files: these mounts end with the namespace.
	for directory in usr var; do
		mkdir $directory.upper $directory.work
		mount -t overlay -o "lowerdir=/$directory,upperdir=$PWD/$directory.upper,workdir=$PWD/$directory.work" overlay /$directory
	done
	dpkg -i "$BUILD"/pg-tools_*.deb
	works_from /usr/bin
	umount -l /usr /var
}

@test "the tools work when installed from a clone, under a DESTDIR with a blank in it" {
	git clone -q "file://$TOP" clone
	env -u BUILD make -s -C clone -j2 install DESTDIR="$PWD/a stage" PREFIX=/opt/pg
	works_from "$PWD/a stage/opt/pg/bin"
}

@test "uninstall removes every file and link that install made" {
	make -s -C "$TOP" -o all install DESTDIR="$PWD/a stage"
	assert_equal "$(find 'a stage/usr/local' -type f | wc -l)" 22
	assert_equal "$(cd 'a stage/usr/local/libexec/pg-tools' && echo *)" 'bash dash sh zsh'
	make -s -C "$TOP" uninstall DESTDIR="$PWD/a stage"
	assert_equal "$(find 'a stage' ! -type d -o -name pg-tools)" ''
}

@test "the tools work when installed from the tarball, which needs no git" {
	version=$(pg-status --version | cut -d ' ' -f 3)
	tar -xf "$BUILD/pg-tools-$version.tar.gz"
	assert_equal "$(cd "pg-tools-$version" && LC_ALL=C && echo *)" 'LICENSE Makefile README cmd common man t'
	env -u BUILD make -s -C "pg-tools-$version" -j2 install PREFIX="$PWD/prefix"
	works_from "$PWD/prefix/bin"
}
