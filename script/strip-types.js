// Node refuses to run TypeScript under node_modules, which is where an installed package lives.
import { readFileSync } from "node:fs";
import { registerHooks, stripTypeScriptTypes } from "node:module";

const OURS = new URL("..", import.meta.url).href;

registerHooks({
  load: (url, context, next) =>
    url.startsWith(OURS) && url.endsWith(".ts")
      ? {
          format: "module",
          source: stripTypeScriptTypes(readFileSync(new URL(url), "utf8")),
          shortCircuit: true,
        }
      : next(url, context),
});
