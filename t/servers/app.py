"""An application for gunicorn.  It fails to load while a file "broken" exists."""
import os

assert not os.path.exists("broken")


def app(environ, start_response):
    start_response("200 OK", [])
    return [b"gunicorn\n"]
