import { describe, expect, test } from "@jest/globals";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import * as fc from "fast-check";
import { AddressGuard, AddressRefusedError, isPublicAddress } from "../../proxy/address-guard.ts";
import { HostPattern, isListed } from "../../proxy/hosts.ts";

const PUBLIC = "93.184.216.34";
const signal = new AbortController().signal;

/** A guard that resolves from `names` and dials nothing. */
function guardWith(names, options = {}) {
  const dialled = [];
  const guard = new AddressGuard({
    resolve: async (host) => names[host]?.shift() ?? Promise.reject(new Error(`ENOTFOUND ${host}`)),
    dial: async (addresses, port) => void dialled.push([addresses, port]),
    ...options,
  });
  return { guard, dialled };
}

test.each(
  `0.0.0.0 10.1.2.3 100.100.100.200 127.0.0.1 169.254.169.254 172.16.0.1 192.168.1.1 192.0.0.192 198.18.0.1 224.0.0.1
  255.255.255.255 168.63.129.16 :: ::1 fe80::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1 ::ffff:10.0.0.1 ::ffff:7f00:1
  ::7f00:1 64:ff9b::a9fe:a9fe 64:ff9b:1::1 2002:7f00:1:: 2001::1 nonsense`.split(/\s+/),
)("%s is not public", (address) => expect(isPublicAddress(address)).toBe(false));

test.each([PUBLIC, "2606:4700::1111", `::ffff:${PUBLIC}`, "64:ff9b::5db8:d822"])("%s is public", (address) =>
  expect(isPublicAddress(address)).toBe(true),
);

test("an IPv4 address is judged the same inside an IPv6 one", async () => {
  const same = (v4) =>
    [`::ffff:${v4}`, `64:ff9b::${v4}`].every((v6) => isPublicAddress(v6) === isPublicAddress(v4));
  await expect(
    fc.assert(
      fc.asyncProperty(fc.ipV4(), async (v4) => same(v4)),
      { seed: 1 },
    ),
  ).resolves.toBeUndefined();
});

test("it dials the address that it checked, and checks again the next time", async () => {
  const { guard, dialled } = guardWith({ "example.com": [[PUBLIC], ["127.0.0.1"]] });
  await guard.connect("Example.COM.", 443, signal);
  await expect(guard.connect("example.com", 443, signal)).rejects.toThrow(AddressRefusedError);
  expect(dialled).toEqual([[[PUBLIC], 443]]);
});

test.each(["mixed.test", "[::1]", "::1", "0x7f.1", "2130706433", "a.test\r\nX: y"])(
  "%j is refused",
  async (host) => {
    const { guard, dialled } = guardWith({ "mixed.test": [[PUBLIC, "10.0.0.1"]] });
    await expect(guard.connect(host, 80, signal)).rejects.toThrow(AddressRefusedError);
    expect(dialled).toEqual([]);
  },
);

test("the operator's list opens a host at its port, and no other name for the same address", async () => {
  const names = { "npm.corp": [["10.0.0.5"], ["10.0.0.5"]], "other.test": [["10.0.0.5"]] };
  const { guard, dialled } = guardWith(names, { allowPrivate: ["npm.corp:4873"] });
  await guard.connect("npm.corp", 4873, signal);
  await expect(guard.connect("npm.corp", 22, signal)).rejects.toThrow(AddressRefusedError);
  await expect(guard.connect("other.test", 4873, signal)).rejects.toThrow(AddressRefusedError);
  expect(dialled).toEqual([[["10.0.0.5"], 4873]]);
});

test.each([
  ["*.example.com", "a.b.example.com", true],
  ["*.example.com", "example.com", false],
  ["*.example.com", "badexample.com", false],
  ["Bücher.example", "xn--bcher-kva.example", true],
  ["[::1]:80", "[::1]", true],
  ["example.com:81", "example.com", false],
])("%s lists %s: %s", (pattern, host, listed) => {
  expect(isListed([HostPattern.parse(pattern)], host, 80)).toBe(listed);
});

describe("with an upstream proxy", () => {
  test("it tunnels by name with the proxy's password, and passes a refusal on", async () => {
    const proxy = createServer().on("connect", ({ url, headers }, socket) => {
      const status = url.startsWith("banned") ? "403 No" : "200 OK";
      socket.end(`HTTP/1.1 ${status}\r\n\r\n${url} ${atob(headers["proxy-authorization"].slice(6))}`);
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    const upstream = { url: `http://me:p%40ss@127.0.0.1:${proxy.address().port}` };
    const { guard } = guardWith({}, { upstream, dial: undefined });
    try {
      expect(await text(await guard.connect("example.com", 443, signal))).toBe("example.com:443 me:p@ss");
      await expect(guard.connect("banned.example", 443, signal)).rejects.toThrow("answered 403");
    } finally {
      proxy.close();
    }
  });

  test.each(["inside.example", "10.0.0.1", "intranet", "db.internal"])(
    "%s is still refused",
    async (host) => {
      const { guard, dialled } = guardWith(
        { "inside.example": [["10.0.0.1"]] },
        { upstream: { url: "10.9.9.9:3128" } },
      );
      await expect(guard.connect(host, 80, signal)).rejects.toThrow(AddressRefusedError);
      expect(dialled).toEqual([]);
    },
  );

  test.each(["a.example.com", PUBLIC])("NO_PROXY sends %s straight there", async (host) => {
    const upstream = { url: "10.9.9.9:3128", noProxy: "::1/128, .example.com,93.184.0.0/16" };
    const { guard, dialled } = guardWith({ "a.example.com": [[PUBLIC]] }, { upstream });
    await guard.connect(host, 443, signal);
    expect(dialled).toEqual([[[PUBLIC], 443]]);
  });
});
