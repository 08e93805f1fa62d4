/** pi's seven tool files, without the rest of pi. `harness/sandbox/bundle-programs.ts` supplies this module. */
declare module "pi-tools" {
  export {
    createBashToolDefinition,
    createEditToolDefinition,
    createFindToolDefinition,
    createGrepToolDefinition,
    createLsToolDefinition,
    createReadToolDefinition,
    createWriteToolDefinition,
  } from "@earendil-works/pi-coding-agent";
}
