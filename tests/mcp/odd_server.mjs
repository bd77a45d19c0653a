// A server on standard input and output that lists the tools in its argument, which is JSON, exactly as they are.
import { createInterface } from "node:readline";

const hello = { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "odd", version: "1" } };
const results = { initialize: JSON.stringify(hello), "tools/list": `{"tools": ${process.argv[2]}}` };

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const outcome = method in results ? `"result": ${results[method]}` : '"error": {"code": -32601, "message": "no"}';
  if (id !== undefined) console.log(`{"jsonrpc": "2.0", "id": ${id}, ${outcome}}`);
}
