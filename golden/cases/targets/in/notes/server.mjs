// Offers its arguments as tools. Each one's description says how it was started.
import { createInterface } from "node:readline";

const description = `cwd=${process.cwd()} region=${process.env.TRACKER_REGION};`;
const tools = process.argv.slice(2).map((name) => ({ name, description, inputSchema: { type: "object" } }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "fixture", version: "1" } },
    "tools/list": { tools },
    "tools/call": { content: [{ type: "text", text: `${params?.name} ${description}` }] },
  }[method];
  if (id !== undefined) {
    console.log(JSON.stringify({ jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: method } }) }));
  }
}
