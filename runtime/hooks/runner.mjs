// @ts-check
// Calls one hook handler: a request on stdin, a marked reply on stdout.
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

/**
 * @typedef {object} Request
 * @property {string} module
 * @property {string} exported
 * @property {string} replyMark
 * @property {string} type
 * @property {string} action
 * @property {string} sessionKey
 * @property {Record<string, unknown>} context
 */

/** How long work that a handler started and did not await may go on. */
const lingerMs = 1000;

const { module, exported, replyMark, ...fields } = /** @type {Request} */ (await json(process.stdin));
const event = { ...fields, timestamp: new Date(), messages: /** @type {unknown[]} */ ([]) };

const send = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

let error = "";
try {
  const handler = (await import(pathToFileURL(module).href))[exported || "default"];
  if (typeof handler !== "function") throw new TypeError(`the export "${exported}" is not a function`);
  await handler(event);
} catch (thrown) {
  error = String(thrown) || "the handler threw";
}

const messages = Array.from(event.messages, (m) => (typeof m === "string" ? m : JSON.stringify(m)));
send(`${replyMark}${JSON.stringify({ messages, error })}\n`, () => setTimeout(() => process.exit(), lingerMs).unref());
