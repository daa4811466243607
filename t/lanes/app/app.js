const fs = require("fs");
const body = fs.readFileSync("index.html");

require("http")
  .createServer((_, response) => {
    response.statusCode = fs.existsSync("500") ? 500 : 200;
    response.end(body);
  })
  .listen(process.env.PORT ?? 8080, () => {
    if (fs.existsSync("crash")) throw new Error("a bad release");
    if (fs.existsSync("hang")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  });
