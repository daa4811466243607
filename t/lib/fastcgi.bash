# For the tests of FastCGI servers.

# serves_fastcgi PORT|unix:PATH BODY: it runs $SCRIPT, or app.php, to this body.
serves_fastcgi() {
	local address=127.0.0.1:$1
	[[ $1 != unix:* ]] || address=${1#unix:}
	[ "$(env -i REQUEST_METHOD=GET SCRIPT_FILENAME="$BATS_TEST_TMPDIR/${SCRIPT:-app.php}" \
		timeout 20 cgi-fcgi -bind -connect "$address" </dev/null 2>&1 | tail -n 1)" = "$2" ]
}

# Debian puts the version into the program's name.
php_fpm() {
	compgen -c php-fpm | head -n 1
}
