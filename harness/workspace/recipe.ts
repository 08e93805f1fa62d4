import { createHash } from "node:crypto";
import picomatch from "picomatch";

/** What a repository's file says about its set-up. */
export interface SetUpSettings {
  setup?: string[];
  setupInputs: string[];
}

export interface Recipe {
  commands: string[];
  /** The same for any two trees that the commands would leave with the same dependencies. */
  key: string;
}

/** The arguments for git that give `recipeFor` its listing. A commit follows. */
export const LIST_FILES = ["ls-tree", "-r", "-z"];

// npm's cache would double the size of a prepared tree. pnpm's store must stay out of the checkout.
const NPM = "npm ci --no-audit --no-fund --cache /tmp/npm-cache";
const PNPM = `command -v pnpm || npm install --global --prefix ~/.local --cache /tmp/npm-cache pnpm
pnpm config set store-dir ~/.pnpm-store
pnpm install --frozen-lockfile`;
// Debian's Python comes without pip, which can run from its own wheel.
const UV = `command -v uv || {
  pip=-mpip
  python3 $pip --version || { pip=/tmp/pip.whl/pip; python3 -c '
import json, urllib.request as web
files = json.load(web.urlopen("https://pypi.org/pypi/pip/json"))["urls"]
web.urlretrieve(next(file["url"] for file in files if file["url"].endswith(".whl")), "/tmp/pip.whl")'; }
  python3 $pip install --no-cache-dir --target ~/.uv uv
  mkdir -p ~/.local/bin; ln -sf ~/.uv/bin/uv ~/.local/bin/uv
}
uv sync --frozen`;

/** For each language, its lockfiles in order of preference. */
const INFERRED: Record<string, string>[] = [
  { "pnpm-lock.yaml": PNPM, "package-lock.json": NPM, "npm-shrinkwrap.json": NPM },
  { "uv.lock": UV },
];

const USUAL_INPUTS =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.(npmrc|nvmrc|yarnrc(\.yml)?|python-version)|[^/]+\.lock|(pyproject|uv|Cargo)\.toml|requirements[^/]*\.txt|go\.(mod|sum)|Gemfile|composer\.json|pom\.xml|patches\/[^/]+)$/;

/** `surroundings` is whatever else the result depends on, such as the image. */
export function recipeFor(
  listing: string,
  { setup, setupInputs }: SetUpSettings,
  surroundings: unknown,
): Recipe {
  const entries = new Map(listing.split("\0").map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry]));
  const commands =
    setup ??
    INFERRED.flatMap(
      (choices) => Object.entries(choices).find(([lockfile]) => entries.has(lockfile))?.[1] ?? [],
    );
  const named = new Set(
    commands.flatMap((command) => command.split(/[\s"';&|<>()=]+/)).map((word) => word.replace(/^\.\//, "")),
  );
  const isListed = picomatch(
    setupInputs.map((glob) => glob.replace(/^\.?\//, "").replace(/\/$/, "/**")),
    { dot: true },
  );
  const inputs =
    commands.length === 0
      ? []
      : [...entries].filter(([path]) => USUAL_INPUTS.test(path) || named.has(path) || isListed(path));
  return {
    commands,
    key: createHash("sha256")
      .update(JSON.stringify([commands, inputs, surroundings]))
      .digest("hex")
      .slice(0, 16),
  };
}
