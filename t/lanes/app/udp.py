import socketserver


class Handler(socketserver.DatagramRequestHandler):
    def handle(self):
        self.wfile.write(b"HTTP/1.0 %d -\r\n\r\n%s" % (app.status, app.body))


with socketserver.UDPServer(("", 8080), Handler) as server:
    import app

    server.serve_forever()
