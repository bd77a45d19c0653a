// The official SDK, from the packages that NODE_PATH names. `import` does not look there.
import { createRequire } from "node:module";

const load = (part) => createRequire(import.meta.url)(`@modelcontextprotocol/sdk/${part}.js`);

export const { Client } = load("client/index");
export const { StreamableHTTPClientTransport } = load("client/streamableHttp");
export const { Server } = load("server/index");
export const { StdioServerTransport } = load("server/stdio");
export const { StreamableHTTPServerTransport } = load("server/streamableHttp");
export const types = load("types");
