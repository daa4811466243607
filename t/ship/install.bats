#!/usr/bin/env bats
# Each way to install, tried outside the checkout.  Run by "make check-install".

load ../lib/common
load ../lib/handoff

# A guarded job, a status, a destroy and a swap, with the tools in this directory.
works_from() {
	mkdir helpers
	cp "$BUILD"/t/{member,reply,client} helpers
	PATH=$1:$PWD/helpers:/usr/bin:/bin
	assert_equal "$(command -v pg-status)" "$1/pg-status"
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
	run -0 dpkg-deb -f "$BUILD"/pg-tools_*.deb Depends
	assert_output --regexp '^libbsd0 .*, libc6 .*, libsmartcols1 '
}

@test "from the package" {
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

@test "from a clone, and uninstalled again" {
	git clone -q "file://$TOP" clone
	env -u BUILD make -s -C clone -j2 install DESTDIR="$PWD/a stage" PREFIX=/opt/pg
	assert_equal "$(find 'a stage/opt/pg' -type f | wc -l)" 22
	works_from "$PWD/a stage/opt/pg/bin"
	env -u BUILD make -s -C clone uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/pg
	assert_equal "$(find 'a stage' -type f)" ''
}

@test "from the tarball, which needs no git" {
	version=$(pg-status --version | cut -d ' ' -f 3)
	tar -xf "$BUILD/pg-tools-$version.tar.gz"
	assert_equal "$(cd "pg-tools-$version" && LC_ALL=C && echo *)" 'LICENSE Makefile README cmd common man t'
	env -u BUILD make -s -C "pg-tools-$version" -j2 install PREFIX="$PWD/prefix"
	works_from "$PWD/prefix/bin"
}
