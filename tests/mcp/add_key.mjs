// Stands in front of a gateway on loopback and adds a key to each request, which the conformance suite cannot do.
// Arguments: the gateway's URL and the key. It prints its own URL.
import { createServer, request } from "node:http";

const [gateway, key] = process.argv.slice(2);
const relay = createServer((asked, answer) => {
  const headers = { ...asked.headers, authorization: `Bearer ${key}` };
  const onward = request(gateway + asked.url, { method: asked.method, headers }, (answered) => {
    answer.writeHead(answered.statusCode, answered.headers).flushHeaders();
    answered.pipe(answer);
  });
  asked.pipe(onward).on("error", () => answer.destroy());
  answer.on("close", () => onward.destroy());
});
relay.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${relay.address().port}/mcp`));
