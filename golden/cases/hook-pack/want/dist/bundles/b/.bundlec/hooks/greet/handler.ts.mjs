import { createRequire as __bundlec_require } from "node:module";
const require = __bundlec_require(import.meta.url);
const __bundlec_root = new URL("../../../", import.meta.url);

// bundle:lib/text.ts
var shout = (text) => text.toUpperCase();

// bundle:hooks/greet/handler.ts
var handler_default = (event) => event.messages.push(shout(process.env.GREETING));
export {
  handler_default as default
};
