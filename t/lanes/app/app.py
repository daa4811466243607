import os
import time

assert not os.path.exists("crash")
if os.path.exists("hang"):
    time.sleep(300)
status = 500 if os.path.exists("500") else 200
body = open("index.html", "rb").read()


def wsgi(environ, start_response):
    start_response(f"{status} -", [])
    return [body]


async def asgi(scope, receive, send):
    assert scope["type"] == "http"
    await send({"type": "http.response.start", "status": status})
    await send({"type": "http.response.body", "body": body})
