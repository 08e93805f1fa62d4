// The one place that reads the environment.
import { createPrivateKey } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseEnv } from "node:util";
import { z } from "zod";
import type { SandboxSettings } from "../../harness/sandbox/open-sandbox.ts";
import { messageOf, SetupError } from "../../queue/errors.ts";
import type { AppSettings } from "../channels/github/app-credentials.ts";
import { Models } from "../config/models.ts";
import { OperatorConfig } from "../config/operator.ts";
import { parseYaml } from "../config/parse-yaml.ts";

export type Environment = Record<string, string | undefined>;

const APP_PAGE = "the app's settings page on GitHub";
/** What git needs to reach a remote from behind a company's proxy. */
const FOR_GIT = /^(PATH|(https?|all|no)_proxy|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR))$/i;

const Variables = z.object({
  PORT: z.coerce.number().int().min(0).max(65_535).default(3000),
  HOST: z.string().default("localhost"),
  LOG_LEVEL: z.enum(["trace", "debug", "info", "warn", "error", "fatal", "silent"]).default("info"),
  GITHUB_API_URL: z.url({ protocol: /^https?$/ }).default("https://api.github.com"),
  SWITCHBOARD_REDIS_URL: z
    .string()
    .regex(/^(rediss?:\/\/|\/)/, "Use redis://, rediss:// or a socket's path.")
    .optional(),
  DOCKER_HOST: z.string().default("unix:///var/run/docker.sock"),
});

export function readText(file: string, what: string): string {
  try {
    return new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    throw new SetupError(`Cannot read ${what}: ${messageOf(error)}`);
  }
}

/** The process's variables, over those in `.env`. */
export function readEnvironment(cwd: string): Environment {
  const file = join(cwd, ".env");
  return { ...(existsSync(file) && parseEnv(readText(file, ".env"))), ...process.env };
}

/** Each part is read when it is asked for, so that a command needs only what it uses. */
export class Settings {
  readonly config: OperatorConfig;
  readonly variables: z.infer<typeof Variables>;
  readonly dataDir: string;
  readonly #env: Environment;
  readonly #cwd: string;

  constructor(env: Environment, cwd: string) {
    this.#env = Object.fromEntries(Object.entries(env).filter(([, value]) => value));
    this.#cwd = cwd;
    const variables = Variables.safeParse(this.#env);
    if (!variables.success) {
      throw new SetupError(
        variables.error.issues.map(({ path, message }) => `${path.join()}: ${message}`).join("\n"),
      );
    }
    this.variables = variables.data;

    const named = this.#path("SWITCHBOARD_CONFIG");
    const file = named ?? join(cwd, "switchboard.yml");
    this.config = parseYaml(
      OperatorConfig,
      named || existsSync(file) ? readText(file, "SWITCHBOARD_CONFIG") : "",
      file,
    );
    // Boxes do not run as root, so they could not get into root's home.
    const usual =
      process.getuid?.() === 0 ? "/var/lib/switchboard" : join(homedir(), ".local/share/switchboard");
    this.dataDir = this.#path("SWITCHBOARD_DATA_DIR") ?? usual;
  }

  variable(name: string): string | undefined {
    return this.#env[name];
  }

  models(): Models {
    return new Models(this.config, this.#env);
  }

  app(): AppSettings {
    const [appId, privateKey] = all(
      () =>
        this.#required("APP_ID", `It is at the top of ${APP_PAGE}. To make the app, see docs/operating.md.`),
      () => this.#privateKey(),
    );
    return { apiUrl: this.variables.GITHUB_API_URL.replace(/\/$/, ""), appId, privateKey };
  }

  webhookSecret(): string {
    return this.#required("WEBHOOK_SECRET", `Choose a long random one, and enter the same on ${APP_PAGE}.`);
  }

  sandbox(): SandboxSettings {
    const files = [this.#cwd, this.dataDir, this.#path("SWITCHBOARD_CONFIG"), this.#path("PRIVATE_KEY_PATH")];
    return {
      ...this.config.sandbox,
      dockerSocket: this.variables.DOCKER_HOST.replace(/^unix:\/\//, ""),
      searchPath: this.#env.PATH ?? "",
      secretPaths: files.filter((path) => path !== undefined),
    };
  }

  gitEnvironment(): Record<string, string> {
    return Object.fromEntries(
      Object.entries(this.#env).flatMap(([name, value]) =>
        FOR_GIT.test(name) && value ? [[name, value]] : [],
      ),
    );
  }

  #privateKey(): string {
    const path = this.#path("PRIVATE_KEY_PATH");
    const given = path
      ? readText(path, "PRIVATE_KEY_PATH")
      : this.#required(
          "PRIVATE_KEY",
          `Generate one at the foot of ${APP_PAGE}, and set PRIVATE_KEY_PATH to the .pem file.`,
        );
    // Probot's three forms: as it is, on one line with \n, and in base64.
    const pem = given.includes("-----")
      ? given.replaceAll("\\n", "\n")
      : Buffer.from(given, "base64").toString();
    try {
      return createPrivateKey(pem).export({ type: "pkcs8", format: "pem" }).toString();
    } catch {
      throw new SetupError(
        `${path ?? "PRIVATE_KEY"} is not a private key. Use the whole .pem file from ${APP_PAGE}.`,
      );
    }
  }

  #required(name: string, howToGet: string): string {
    const value = this.#env[name];
    if (!value) throw new SetupError(`${name} is not set. ${howToGet}`);
    return value;
  }

  #path(name: string): string | undefined {
    const value = this.#env[name];
    return value && resolve(this.#cwd, value);
  }
}

/** Reads every part before it throws, so that the operator hears of all that is missing at once. */
export function all<const Parts extends unknown[]>(
  ...readers: { [Index in keyof Parts]: () => Parts[Index] }
): Parts {
  const faults: string[] = [];
  const parts = readers.map((read) => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      return void faults.push(error.message);
    }
  });
  if (faults.length > 0) throw new SetupError(faults.join("\n"));
  return parts as Parts;
}
