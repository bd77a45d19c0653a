// An MCP server, on the official SDK, with what the conformance suite asks for. It serves standard input and output,
// or with the argument `http` a free port on loopback, whose URL it prints.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Server, StdioServerTransport, StreamableHTTPServerTransport, types } from "./sdk.mjs";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const text = (text) => ({ type: "text", text });
const image = { type: "image", mimeType: "image/png", data: PIXEL };
const embedded = (uri) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "Tea is at four." } });
const titled = (...values) => values.map((value) => ({ const: value, title: value.toUpperCase() }));

async function fillIn(call, message, properties) {
  const params = { message, requestedSchema: { type: "object", properties } };
  return [text(JSON.stringify(await call.sendRequest({ method: "elicitation/create", params }, types.ElicitResultSchema)))];
}

async function thrice(call, method, params) {
  for (const step of [0, 1, 2]) {
    await call.sendNotification({ method, params: params(step) });
    await sleep(20);
  }
  return [text("Done.")];
}

const TOOLS = {
  test_simple_text: () => [text("Tea is at four.")],
  test_image_content: () => [image],
  test_audio_content: () => [{ type: "audio", mimeType: "audio/wav", data: "UklGRiQAAABXQVZF" }],
  test_embedded_resource: () => [embedded("test://note")],
  test_multiple_content_types: () => [text("A picture and a note."), image, embedded("test://note")],
  test_error_handling: () => Promise.reject(new Error("The kettle is broken.")),
  test_reconnection: async (call) => {
    call.closeSSEStream?.();
    await sleep(50);
    return [text("Back again.")];
  },
  test_tool_with_logging: (call) =>
    thrice(call, "notifications/message", (step) => ({ level: "info", data: `Step ${step}` })),
  test_tool_with_progress: (call) =>
    thrice(call, "notifications/progress", (progress) => ({ ...call._meta, progress, total: 2 })),
  test_sampling: async (call, { prompt }) => {
    const params = { messages: [{ role: "user", content: text(prompt) }], maxTokens: 20 };
    return [(await call.sendRequest({ method: "sampling/createMessage", params }, types.CreateMessageResultSchema)).content];
  },
  test_elicitation: (call, { message }) =>
    fillIn(call, message, { username: { type: "string" }, email: { type: "string" } }),
  test_elicitation_sep1034_defaults: (call) =>
    fillIn(call, "Check these.", {
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "string", enum: ["active", "inactive"], default: "active" },
      verified: { type: "boolean", default: true },
    }),
  test_elicitation_sep1330_enums: (call) =>
    fillIn(call, "Pick some.", {
      untitledSingle: { type: "string", enum: ["option1", "option2"] },
      titledSingle: { type: "string", oneOf: titled("value1", "value2") },
      legacyEnum: { type: "string", enum: ["opt1", "opt2"], enumNames: ["One", "Two"] },
      untitledMulti: { type: "array", items: { type: "string", enum: ["option1", "option2"] } },
      titledMulti: { type: "array", items: { anyOf: titled("value1", "value2") } },
    }),
  json_schema_2020_12_tool: () => [text("Noted.")],
};

const SCHEMA = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  $defs: { address: { type: "object" } },
  properties: { prompt: { type: "string" }, message: { type: "string" }, address: { $ref: "#/$defs/address" } },
  additionalProperties: false,
};

const PROMPTS = {
  test_simple_prompt: () => text("When is tea?"),
  test_prompt_with_arguments: ({ arg1, arg2 }) => text(`Compare ${arg1} with ${arg2}.`),
  test_prompt_with_embedded_resource: ({ resourceUri }) => embedded(resourceUri),
  test_prompt_with_image: () => image,
};

const RESOURCES = ["static-text", "static-binary", "watched-resource"].map((name) => ({ name, uri: `test://${name}` }));
const described = (names) => Object.keys(names).map((name) => ({ name, description: "For the conformance suite" }));

const HANDLERS = {
  ListTools: () => ({ tools: described(TOOLS).map((tool) => ({ ...tool, inputSchema: SCHEMA })) }),
  CallTool: async ({ name, arguments: given }, call) => {
    try {
      return { content: await TOOLS[name](call, given) };
    } catch (error) {
      return { content: [text(error.message)], isError: true };
    }
  },
  ListPrompts: () => ({ prompts: described(PROMPTS) }),
  GetPrompt: ({ name, arguments: given }) => ({ messages: [{ role: "user", content: PROMPTS[name](given) }] }),
  ListResources: () => ({ resources: RESOURCES }),
  ListResourceTemplates: () => ({ resourceTemplates: [{ name: "data", uriTemplate: "test://template/{id}/data" }] }),
  ReadResource: ({ uri }) => ({
    contents: [uri.endsWith("binary") ? { uri, mimeType: "image/png", blob: PIXEL } : { uri, mimeType: "text/plain", text: uri }],
  }),
  Subscribe: () => ({}),
  Unsubscribe: () => ({}),
  Complete: () => ({ completion: { values: ["tea"] } }),
};

async function serve(transport) {
  const capabilities = { tools: {}, prompts: {}, resources: { subscribe: true }, logging: {}, completions: {} };
  const server = new Server({ name: "conformance", version: "1" }, { capabilities });
  for (const [name, handle] of Object.entries(HANDLERS)) {
    server.setRequestHandler(types[`${name}RequestSchema`], (request, call) => handle(request.params, call));
  }
  await server.connect(transport);
  return transport;
}

/** Lets a client go on with a stream that was closed. */
function eventStore() {
  const events = [];
  return {
    storeEvent: async (stream, message) => String(events.push({ stream, message })),
    replayEventsAfter: async (id, { send }) => {
      const { stream } = events[id - 1];
      for (const [at, event] of events.entries()) {
        if (at >= id && event.stream === stream) await send(String(at + 1), event.message);
      }
      return stream;
    },
  };
}

if (process.argv[2] === "http") {
  const sessions = new Map();
  const open = async () => {
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => sessions.set(id, transport),
      eventStore: eventStore(),
      retryInterval: 100,
    });
    return serve(transport);
  };
  const http = createServer(async (request, response) => {
    if (!request.headers.host.startsWith("127.0.0.1:")) return response.writeHead(403).end();
    await (sessions.get(request.headers["mcp-session-id"]) ?? (await open())).handleRequest(request, response);
  });
  http.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${http.address().port}/mcp`));
} else {
  await serve(new StdioServerTransport());
}
