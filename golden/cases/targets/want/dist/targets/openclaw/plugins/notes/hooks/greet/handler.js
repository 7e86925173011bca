export { "default" } from "../../.bundlec/hooks/greet/handler.ts.mjs";
