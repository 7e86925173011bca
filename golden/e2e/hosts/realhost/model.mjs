// @ts-check
// Runs a command beside a mock model on loopback, and saves the request that offers it tools.
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const [saved, command, ...args] = process.argv.slice(1);
const reply = { choices: [{ index: 0, delta: { role: "assistant", content: "hello" }, finish_reason: "stop" }] };

createServer(async (request, response) => {
  const body = await text(request);
  if (body.includes('"tools"')) writeFileSync(saved, body);
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify(reply)}\n\ndata: [DONE]\n\n`);
}).listen(8123, "127.0.0.1", () => {
  spawn(command, args, { stdio: "inherit" }).on("exit", (code) => process.exit(code ?? 1));
});
