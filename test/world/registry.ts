import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { Authority } from "../../proxy/egress/authority.ts";
import { sendJson } from "./listen.ts";

export const REGISTRY_PASSWORD = "a-registry-password";
const HOST = "localhost";

/** A password-protected npm registry with two versions of `greeting`, behind a company's own certificate authority. */
export async function startRegistry(dir) {
  const identity = await Authority.generate();
  const caFile = join(dir, "ca.pem");
  writeFileSync(caFile, identity.cert);
  const requests = [];
  const server = createServer(
    await new Authority(identity).issue(HOST),
    ({ method, url: path, headers }, response) => {
      requests.push(`${method} ${path}`);
      if (headers.authorization !== `Basic ${btoa(`ci:${REGISTRY_PASSWORD}`)}`)
        return sendJson(response, 401, {});
      if (method !== "GET") return sendJson(response, 201, {});
      const tarball = releases.find(({ dist }) => dist.tarball === url + path)?.bytes;
      if (tarball) return response.end(tarball);
      const versions = Object.fromEntries(
        releases.map(({ bytes: _, ...release }) => [release.version, release]),
      );
      return path === "/greeting"
        ? sendJson(response, 200, { name: "greeting", versions, "dist-tags": { latest: "2.0.0" } })
        : sendJson(response, 404, {});
    },
  );
  await once(server.listen(0, HOST), "listening");
  const url = `https://${HOST}:${server.address().port}`;

  const releases = ["1.0.0", "2.0.0"].map((version) => {
    mkdirSync(join(dir, "package"), { recursive: true });
    writeFileSync(join(dir, "package/package.json"), JSON.stringify({ name: "greeting", version }));
    writeFileSync(join(dir, "package/index.js"), `module.exports = "hello ${version}";`);
    const bytes = execFileSync("tar", ["-czf", "-", "-C", dir, "package"]);
    const integrity = `sha512-${createHash("sha512").update(bytes).digest("base64")}`;
    return {
      name: "greeting",
      version,
      bytes,
      dist: { tarball: `${url}/greeting-${version}.tgz`, integrity },
    };
  });

  return {
    url,
    caFile,
    requests,
    /** The manifest and lockfile of a project that depends on a version. */
    project(version) {
      const manifest = { name: "shop", version: "1.0.0", dependencies: { greeting: version } };
      const { tarball: resolved, integrity } = releases.find((release) => release.version === version).dist;
      const packages = { "": manifest, "node_modules/greeting": { version, resolved, integrity } };
      return {
        "package.json": JSON.stringify(manifest),
        "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages }),
      };
    },
    close: () => server.close().closeAllConnections(),
  };
}
