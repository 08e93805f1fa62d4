// `node launch.js <arguments for Node 24>`, after setting up what the runner lacks.
import { launch } from "../script/set-up/launch.js";

await launch(process.argv.slice(2), ["redis-server", "bwrap"], "omit");
