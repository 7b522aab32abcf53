// Usage: node perfetto_engine.js VIEWER_FOLDER < requests > replies
// Gives the viewer's engine what it expects of a web worker, and pipes its remote calls.
const { readFileSync } = require("node:fs");
const { runInNewContext } = require("node:vm");

process.chdir(process.argv[2]);

class FileRequest {
  open(method, name) {
    this.name = name;
  }
  send() {
    this.response = readFileSync(this.name);
  }
}

const worker = { XMLHttpRequest: FileRequest, location: { href: "" }, importScripts() {} };
Object.assign(worker, { self: worker, console, performance, crypto, TextDecoder, Uint8Array });
runInNewContext(readFileSync("engine_bundle.js", "utf8"), worker);

const port = { postMessage: (reply) => process.stdout.write(reply) };
worker.onmessage({ data: port });
process.stdin.on("data", (data) => port.onmessage({ data }));
