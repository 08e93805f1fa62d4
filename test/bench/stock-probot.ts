// What intake is compared with: Probot's own middleware, and a handler that makes one `Queue.add`.
import { createServer } from "node:http";
import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { createNodeMiddleware, createProbot } from "probot";

const queue = new Queue("stock", { connection: new Redis(process.env.SWITCHBOARD_REDIS_URL) });
const middleware = await createNodeMiddleware(
  (app) =>
    app.on("issue_comment.created", ({ payload }) => queue.add("comment", { comment: payload.comment.body })),
  { probot: createProbot({ overrides: { logLevel: "error" } }) },
);
const server = createServer((request, response) => void middleware(request, response));
server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}`));
process.on("disconnect", () => process.exit());
