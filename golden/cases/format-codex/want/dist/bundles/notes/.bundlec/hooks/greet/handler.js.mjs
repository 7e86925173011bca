import { createRequire as __bundlec_require } from "node:module";
const require = __bundlec_require(import.meta.url);
const __bundlec_root = new URL("../../../", import.meta.url);

// bundle:hooks/greet/handler.js
var handler_default = (event) => event.messages.push("Hello");
export {
  handler_default as default
};
