import { once } from "node:events";
import { existsSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { Box } from "../../harness/sandbox/box.ts";
import { aLongSleep, isRunning } from "../support/processes.ts";
import { useBoxes } from "../support/use-boxes.ts";
import { onEachBackend } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";

onEachBackend((backend) => {
  const boxes = useBoxes(backend);

  test("a box is not root, has no capabilities, and can write only its own two directories", async () => {
    const { sh } = await boxes.open();
    expect(await sh("whoami; grep -E 'CapEff|NoNewPrivs' /proc/self/status")).toMatch(
      /^switchboard\nCapEff:\s0+\nNoNewPrivs:\s1/,
    );
    const paths =
      "/ /usr /etc /etc/passwd /opt/switchboard /run/switchboard /proc/sys/kernel/core_pattern /tmp /workspace";
    expect(await sh(`for path in ${paths}; do test -w $path && echo $path; done`)).toBe("/tmp\n/workspace\n");
  });

  test("it has a loopback of its own and no other network", async () => {
    await using server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const { sh } = await boxes.open();
    expect(await sh("tail -n +3 /proc/net/dev | cut -d: -f1 | xargs; tail -n +2 /proc/net/route")).toBe(
      "lo\n",
    );
    expect(await sh(`echo > /dev/tcp/127.0.0.1/${server.address().port}`)).toContain("Connection refused");
    const own = `require("http").createServer((_, r) => r.end("mine")).listen(80_80, async () => { console.log(await (await fetch("http://localhost:8080")).text()); process.exit() })`;
    expect(await sh(`node -e '${own}'`)).toBe("mine\n");
  });

  test("it sees neither the host's files nor another box's files and processes", async () => {
    const [one, other] = [await boxes.open(), await boxes.open()];
    const sleep = aLongSleep();
    await one.sh(`touch /tmp/mine /workspace/mine; setsid ${sleep} >/dev/null 2>&1 &`);
    await eventually(() => isRunning(sleep));
    const seen = await other.sh(
      `ls -d /tmp/mine /workspace/mine ${boxes.dir} ${process.cwd()} 2>/dev/null; cat /proc/*/cmdline`,
    );
    expect(seen).toContain("main.mjs");
    expect(seen).not.toMatch(new RegExp(`^/(tmp|workspace)|${sleep.slice(6)}`, "m"));
    expect(seen).not.toContain(`${process.cwd()}\n`);
  });

  test("another worker finds it, and killing it ends even a process that left its group", async () => {
    const { box, sh } = await boxes.open();
    const sleep = aLongSleep();
    await sh(`(trap '' TERM; setsid ${sleep}) >/dev/null 2>&1 &`);
    await eventually(() => isRunning(sleep));

    const { sandbox } = await boxes.reopen();
    const found = await sandbox.find(box);
    const exited = found.exited(new AbortController().signal);
    await sandbox.kill(box);
    await exited;
    expect([isRunning(sleep), await sandbox.find(box)]).toEqual([false, undefined]);
    await sandbox.kill(box);
  });

  test("it drops its worker for one with a higher token", async () => {
    const box = new Box(boxes.host, "work").create();
    const [old, successor] = [createServer(), createServer()];
    using _old = await box.listen(old, 9);
    const [[first]] = await Promise.all([once(old, "connection"), box.start()]);
    const moved = Promise.all([once(first.resume(), "close"), once(successor, "connection")]);
    using _new = await box.listen(successor, 10);
    await moved;
    await box.remove();
    expect(first.destroyed).toBe(true);
  });

  test("pi's seven tools work on the workspace", async () => {
    const { box, tool, sh } = await boxes.open();
    await sh("git init -q . && echo ignored.ts > .gitignore && touch ignored.ts");
    await tool("write", { path: "src/a b.ts", content: "one\ntwo\n" });
    await tool("edit", { path: "src/a b.ts", edits: [{ oldText: "two", newText: "three" }] });
    expect(readFileSync(join(box.dir, "workspace/src/a b.ts"), "utf8")).toBe("one\nthree\n");
    expect(await tool("read", { path: "src/a b.ts" })).toContain("three");
    expect(await tool("grep", { pattern: "thr.e" })).toContain("src/a b.ts:2");
    expect(await tool("find", { pattern: "*.ts" })).toBe("src/a b.ts");
    expect(await tool("ls", { path: "src" })).toBe("a b.ts");
  });

  test("stopping a call kills its command", async () => {
    const { tool } = await boxes.open();
    const [stop, sleep] = [new AbortController(), aLongSleep()];
    const call = tool("bash", { command: `${sleep}; true` }, stop.signal).catch(({ message }) => message);
    await eventually(() => isRunning(sleep));
    stop.abort(new Error("Enough."));
    expect(await call).toBe("Enough.");
    await eventually(() => !isRunning(sleep));
  });

  test("a command that kills everything in the box costs one result, and the files stay", async () => {
    const { sh } = await boxes.open();
    // The broad kill is sent only once the box is known to have its own processes.
    expect((await sh("readlink /proc/self/ns/pid")).trim()).not.toBe(readlinkSync("/proc/self/ns/pid"));
    await expect(sh("echo kept > file; kill -9 -1; sleep 100")).rejects.toThrow("Interrupted");
    expect(await sh("cat file")).toBe("kept\n");
  });

  test("a command that dials the worker's socket is hung up on", async () => {
    const { sh } = await boxes.open();
    const dial = `require("net").connect("/run/switchboard/1.sock").on("error", () => {}).on("close", () => console.log("closed")).resume()`;
    expect(await sh(`node -e '${dial}'`)).toBe("closed\n");
  });

  test("removing it copes with read-only directories, and follows no link", async () => {
    const { box, sh } = await boxes.open();
    const outside = join(boxes.dir, "outside");
    writeFileSync(outside, "untouched");
    await sh(`mkdir -p a/b; ln -s ${boxes.dir} a/b/link; chmod -R a-w a; chmod 0 a`);
    await box.remove();
    expect([existsSync(box.dir), readFileSync(outside, "utf8")]).toEqual([false, "untouched"]);
  });
});
