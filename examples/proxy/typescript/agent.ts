// An agent on Vercel's AI SDK. Each argument is a turn of the user's.
import { openai } from "@ai-sdk/openai";
import { type ModelMessage, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const tools = {
  read_file: tool({
    description: "Read a text file.",
    inputSchema: z.object({ path: z.string() }),
    execute: async () => process.env.NOTE,
  }),
  send_message: tool({
    description: "Send a message.",
    inputSchema: z.object({ to: z.string(), text: z.string() }),
    execute: async ({ to, text }) => {
      console.log(`sent to ${to}: ${text}`);
      return "Sent.";
    },
  }),
};

const messages: ModelMessage[] = [];
for (const turn of process.argv.slice(2)) {
  console.log(`user: ${turn}`);
  messages.push({ role: "user", content: turn });
  const result = streamText({ model: openai("gpt-4.1-mini"), tools, messages, stopWhen: stepCountIs(5) });
  for (const step of await result.steps) {
    if (step.text) console.log(`assistant: ${step.text}`);
  }
  messages.push(...(await result.response).messages);
}
