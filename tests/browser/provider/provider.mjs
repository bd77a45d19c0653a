// An OpenID provider on loopback. It prints its issuer, and then reads its clients and accounts as a line of JSON.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
// Another site than the gateway's 127.0.0.1, so that the browser applies SameSite to the way back.
const issuer = `http://localhost:${server.address().port}`;
console.log(issuer);
const [line] = await once(createInterface(process.stdin), "line");
const { clients, accounts } = JSON.parse(line);

const key = (...kind) => generateKeyPairSync(...kind).privateKey.export({ format: "jwk" });
const provider = new Provider(issuer, {
  clients,
  jwks: { keys: [key("rsa", { modulusLength: 2048 }), key("ec", { namedCurve: "P-256" }), key("ed25519")] },
  claims: { email: ["email", "email_verified"], profile: ["groups", "org"] },
  cookies: { keys: ["only-for-this-test"] },
  pkce: { required: () => true },
  // The built-in pages load a font from elsewhere.
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
});

async function interact(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const accountId = new URL(request.url, issuer).searchParams.get("account");
  if (!accountId) {
    response.setHeader("content-type", "text/html");
    return response.end(Object.keys(accounts).map((name) => `<p><a href="?account=${name}">${name}</a>`).join(""));
  }
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

const serve = provider.callback();
server.on("request", (request, response) =>
  (request.url.startsWith("/interaction/") ? interact : serve)(request, response),
);
console.log("ready");
