import { z } from "zod";

const Url = z.url({ protocol: /^https?$/ }).overwrite((url) => url.replace(/\/+$/, ""));
const text = (about: string) => z.string().optional().describe(about);

/** Every environment variable of ours. Providers' keys have their usual names. */
export const Variables = z.object({
  APP_ID: text("The GitHub App's id. Without it, `up` and `app` serve the set-up page."),
  PRIVATE_KEY: text("Its private key: as it is, on one line with \\n, or in base64."),
  PRIVATE_KEY_PATH: text("Or the key's file."),
  WEBHOOK_SECRET: text("The secret in the app's webhook settings."),
  GITHUB_CLIENT_ID: text("The app's client id, with which people sign in to the pages."),
  GITHUB_CLIENT_SECRET: text("Its client secret."),
  GITHUB_API_URL: Url.default("https://api.github.com").describe("On Enterprise Server it ends in /api/v3."),
  HOST: z.string().default("localhost").describe("Where to listen."),
  PORT: z.coerce.number().int().min(0).max(65_535).default(3000).describe("The port to listen on."),
  LOG_LEVEL: z
    .enum(["trace", "debug", "info", "warn", "error", "fatal", "silent"])
    .default("info")
    .describe("Logs are JSON lines on stderr."),
  SWITCHBOARD_PUBLIC_URL: Url.refine(
    (url) => URL.parse(url)?.pathname === "/",
    "Give an address with no path.",
  )
    .optional()
    .describe("Where people reach the pages. Without it, posts carry no link to their run."),
  SWITCHBOARD_OPERATOR_TOKEN: z
    .string()
    .min(20)
    .optional()
    .describe("Sees every run, and /metrics. By default one is made and kept in the data directory."),
  SWITCHBOARD_CONFIG: text("The operator's file. By default ./switchboard.yml, if there is one."),
  SWITCHBOARD_DATA_DIR: text(
    "By default ~/.local/share/switchboard, and for root /var/lib/switchboard. It holds sockets, so its path may be 62 bytes at most.",
  ),
  SWITCHBOARD_DATA_VOLUME: text(
    "For a worker in a container: the Docker volume that is mounted at the data directory.",
  ),
  SWITCHBOARD_CACHE_DIR: text(
    "What makes the next start quicker. By default ~/.cache/switchboard, and for root /var/cache/switchboard.",
  ),
  SWITCHBOARD_REDIS_URL: z
    .string()
    .regex(/^(rediss?:\/\/|\/)/, "Use redis://, rediss:// or a socket's path.")
    .optional()
    .describe("Without it, `up` starts its own Redis. `app` and `worker` need it."),
  SLACK_BOT_TOKEN: text("Switches Slack on."),
  SLACK_API_URL: Url.default("https://slack.com/api").describe("Slack's Web API."),
  DOCKER_HOST: z
    .string()
    .default("unix:///var/run/docker.sock")
    .describe("The daemon must be on the worker's host."),
});

export const APP_VARIABLES = [
  "APP_ID",
  "PRIVATE_KEY",
  "PRIVATE_KEY_PATH",
  "WEBHOOK_SECRET",
  "GITHUB_CLIENT_ID",
  "GITHUB_CLIENT_SECRET",
];

export const SECRET_VARIABLES: string[] = [
  "PRIVATE_KEY",
  "WEBHOOK_SECRET",
  "GITHUB_CLIENT_SECRET",
  "SWITCHBOARD_OPERATOR_TOKEN",
  "SLACK_BOT_TOKEN",
] satisfies (keyof z.infer<typeof Variables>)[];
