#!/usr/bin/env bats
# Python's application servers, unmodified and under load.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

@test "gunicorn is swapped with no failed request" {
	swaps_unnoticed gunicorn -w 2 -b :8080 app:wsgi
}

@test "no user meets a release for gunicorn that crashes" {
	crash_is_unnoticed gunicorn -w 2 -b :8080 app:wsgi
}

@test "no user meets a release for gunicorn that hangs" {
	hang_is_unnoticed gunicorn -w 2 -b :8080 app:wsgi
}

@test "no user meets a release for gunicorn that answers with an error" {
	error_is_unnoticed gunicorn -w 2 -b :8080 app:wsgi
}

@test "uvicorn is swapped with no failed request" {
	swaps_unnoticed uvicorn --port 8080 --no-access-log app:asgi
}

@test "no user meets a release for uvicorn that crashes" {
	crash_is_unnoticed uvicorn --port 8080 --no-access-log app:asgi
}

@test "no user meets a release for uvicorn that hangs" {
	hang_is_unnoticed uvicorn --port 8080 --no-access-log app:asgi
}

@test "no user meets a release for uvicorn that answers with an error" {
	error_is_unnoticed uvicorn --port 8080 --no-access-log app:asgi
}
