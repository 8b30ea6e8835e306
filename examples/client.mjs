// One call to Claude, admitted and charged over paveo's socket. It needs Node.js 26.
//
//   paveo status  # starts the daemon
//   node examples/client.mjs ~/.local/share/paveo/paveo.sock < examples/request.json
import { connect } from "node:net";
import { json, text } from "node:stream/consumers";

/** @typedef {{decision: string, reservation_id?: string, cost_usd?: string, message?: string}} Reply */

/**
 * Sends one message and returns its reply. A refusal is thrown.
 * @param {Record<string, unknown>} message
 * @returns {Promise<Reply>}
 */
async function paveo(message) {
  const daemon = connect({ path: process.argv[2], signal: AbortSignal.timeout(30_000) });
  const reply = /** @type {Reply} */ (await json(daemon.end(JSON.stringify(message) + "\n")));
  if (reply.decision === "deny") throw new Error(reply.message);
  return reply;
}

const { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: base } = process.env;
if (!key) throw new Error("ANTHROPIC_API_KEY is not set");
const request = JSON.parse(await text(process.stdin));
const call = new Request(`${(base || "https://api.anthropic.com").replace(/\/$/, "")}/v1/messages`, {
  method: "POST",
  headers: { "x-api-key": key, "anthropic-version": "2023-06-01", "content-type": "application/json" },
  body: JSON.stringify(request),
  redirect: "error",
});

const { reservation_id } = await paveo({ op: "check", shape: "anthropic", request });
const response = await fetch(call).catch(async (error) => {
  // After any other failure the call may have been billed, so its hold stays.
  if (["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"].includes(error.cause?.code)) {
    await paveo({ op: "release", reservation_id });
  }
  throw error;
});
const answer = await response.text();
console.log(answer);
const { cost_usd } = await paveo({ op: "settle", reservation_id, response: answer });
console.error(`cost: $${cost_usd}`);
process.exitCode = response.ok ? 0 : 1;
