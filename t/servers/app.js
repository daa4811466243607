const server = require("http").createServer((_, res) => res.end("node\n"));
server.listen({ fd: Number(process.argv[2] ?? 3) });
process.on("SIGTERM", () =>
  require("net").Server.prototype.close.call(server));
