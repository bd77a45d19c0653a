// Prints the names of the tools that the official TypeScript client finds. Arguments: a URL and a key.
import { Client, StreamableHTTPClientTransport } from "./sdk.mjs";

const [url, key] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
const requestInit = { headers: { authorization: `Bearer ${key}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
console.log((await client.listTools()).tools.map((tool) => tool.name).join(" "));
await client.close();
