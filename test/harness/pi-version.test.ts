import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { provePi } from "../../harness/sandbox/prove-pi.ts";
import { removeDir, scratchDir } from "../world/scratch.ts";

const read = (name) => JSON.parse(readFileSync(join(import.meta.dirname, "../..", name), "utf8"));
const { dependencies } = read("package.json");
const pinned = dependencies["@earendil-works/pi-coding-agent"];

test("every package of pi's has the one exact version, in the manifest and in the lockfile", () => {
  const ofPi = (entries) =>
    Object.entries(entries).filter(([name]) => /@earendil-works\/pi-[\w-]+$/.test(name));
  const versions = [
    ...ofPi(dependencies).map(([, version]) => version),
    ...ofPi(read("package-lock.json").packages).map(([, { version }]) => version),
  ];
  expect(pinned).toMatch(/^\d+\.\d+\.\d+$/);
  expect([...new Set(versions)]).toEqual([pinned]);
});

test("a copy of pi that reports another version is refused", async () => {
  const dir = scratchDir();
  mkdirSync(join(dir, "dist/bundle"), { recursive: true });
  writeFileSync(join(dir, "dist/bundle/index.js"), 'export const VERSION = "0.0.1";');
  await expect(provePi(dir).finally(() => removeDir(dir))).rejects.toThrow(
    `pi 0.0.1 is installed, but ${pinned} is needed`,
  );
});
