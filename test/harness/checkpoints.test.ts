import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { inBox } from "../../harness/box/layout.ts";
import { checkOut } from "../../harness/workspace/checkout.ts";
import { checkpointFact, Checkpoints } from "../../harness/workspace/checkpoints.ts";
import { Git } from "../../harness/workspace/git.ts";
import { Mirror } from "../../harness/workspace/mirror.ts";
import { useBoxes } from "../support/use-boxes.ts";
import { BareRepo } from "../world/github/bare-repo.ts";

const { signal } = new AbortController();
const boxes = useBoxes("bubblewrap");
const STATE =
  "git rev-parse --symbolic-full-name HEAD; git show-ref --head; find . -name .git -prune -o ! -type d ! -name ignored -printf '%p %m %l %s\\n' | sort; cat a";
let remote, commit;
let mirrors = 0;

beforeAll(() => {
  remote = new BareRepo(join(boxes.dir, "remote.git"));
  commit = remote.commit("refs/heads/main", undefined, {
    a: "a\n",
    "dir/b": "b\n",
    ".gitignore": "ignored\n",
  });
});

function memoryLedger() {
  const [facts, blobs, notes] = [new Map(), new Map(), []];
  const write = async (...changes) => {
    for (const { fact, value, blob, data, event } of changes) {
      if (fact) facts.set(fact.name, value);
      if (blob) blobs.set(blob, data ?? undefined);
      if (event) notes.push(event.text);
    }
  };
  return { notes, write, get: ({ name }) => facts.get(name), blob: async (name) => blobs.get(name) };
}

/** A checkout on a host that has never seen the repository. */
async function onNewHost(ledger) {
  const git = new Git(join(boxes.dir, `mirrors/${++mirrors}.git`), { PATH: process.env.PATH });
  const mirror = await Mirror.open(git, { url: remote.dir, authorization: async () => undefined }, signal);
  await mirror.ensure([commit], signal);
  const { host, sh } = await boxes.open({
    fittings: { mounts: [{ source: mirror.objects, target: inBox.objects }] },
  });
  await checkOut(
    host,
    mirror,
    { commit, branch: "work", tracking: {}, author: { name: "n", email: "e@example.com" } },
    signal,
  );
  const checkpoints = new Checkpoints(host, ledger, [commit], signal);
  await checkpoints.restore(mirror);
  const after = async (command, lines = 1) => {
    await sh(`${command}; true`);
    checkpoints.touch();
    await checkpoints.take(lines);
  };
  return { sh, after, checkpoints };
}

test("whatever was done to the tree, another host gets the same commits, branches and files", async () => {
  const change = fc.constantFrom(
    "echo more >> a",
    "rm -r dir",
    "echo new > 'new ü file'",
    "chmod +x a",
    "ln -s /nowhere link",
    "git add -A",
    "git commit -qam Work",
    "git checkout -qb side",
    "git checkout -q --detach",
    "git mv dir moved",
  );
  const survives = async (changes) => {
    const ledger = memoryLedger();
    const { sh, after } = await onNewHost(ledger);
    await after(changes.join(";"));
    expect([await (await onNewHost(ledger)).sh(STATE), ledger.notes]).toEqual([await sh(STATE), []]);
  };
  await fc.assert(fc.asyncProperty(fc.array(change, { minLength: 4, maxLength: 8 }), survives), {
    seed: 4,
    numRuns: 5,
  });
});

test("it leaves the index and the refs alone, skips ignored files, names its place in the session, and keeps to its cap", async () => {
  const ledger = memoryLedger();
  const { sh, after } = await onNewHost(ledger);
  await after("echo kept > new; echo x > ignored", 7);
  expect(await sh("git status --short; git for-each-ref --format='%(refname)'")).toBe(
    "?? new\nrefs/heads/work\n",
  );
  await after("head -c 17M /dev/urandom > big", 9);
  expect([ledger.get(checkpointFact).lines, ledger.notes]).toEqual([
    7,
    [expect.stringContaining("over the limit")],
  ]);
  expect(await (await onNewHost(ledger)).sh("ls")).toBe("a\ndir\nnew\n");
});

test("once the remote has the work nothing is stored, and another host fetches it", async () => {
  const ledger = memoryLedger();
  const { sh, after, checkpoints } = await onNewHost(ledger);
  await after("echo more >> a; git commit -qam Work");
  expect(await ledger.blob("checkpoint")).toBeDefined();
  const head = (await sh("git rev-parse HEAD")).trim();
  const pack = Buffer.from(await sh("echo HEAD | git pack-objects -q --revs --stdout | base64"), "base64");
  await new Git(remote.dir, { PATH: process.env.PATH }).text(["index-pack", "--stdin"], {
    signal,
    input: pack,
  });
  await checkpoints.addBase(head);
  expect(await ledger.blob("checkpoint")).toBeUndefined();
  expect(await (await onNewHost(ledger)).sh("git rev-parse HEAD; cat a")).toBe(`${head}\na\nmore\n`);
});
