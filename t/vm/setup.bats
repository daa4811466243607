#!/usr/bin/env bats
# What "make setup" leaves running on a user's machine.

load ../lib/common

teardown() {
	systemctl disable --now old-server new-server
}

@test "a server that setup installs is left stopped and disabled, even if apt fails, and the user's own is not" {
	for name in old new; do
		printf '[Service]\nExecStart=sleep 300\n[Install]\nWantedBy=multi-user.target\n' >"/etc/systemd/system/$name-server.service"
	done
	systemctl enable --now old-server
	# The guest has no network, so this does what a server's package does.
	printf '#!/bin/sh\n[ "$1" = update ] && exit\nsystemctl enable --now new-server && exit 100\n' >apt-get
	chmod +x apt-get
	PATH=$PWD:$PATH run -100 "$TOP/t/setup" new-server
	assert_equal "$(systemctl is-enabled old-server new-server | xargs)" 'enabled disabled'
	assert_equal "$(systemctl is-active old-server new-server | xargs)" 'active inactive'
}
