import { createPrivateKey, generateKeyPairSync, type KeyObject, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { createSecureContext, type SecureContext } from "node:tls";
import type { Extension } from "@peculiar/x509";
import { DAY } from "../../queue/clock.ts";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const NAME = "CN=Switchboard egress";
const MOST_KEPT = 500;

/** In PEM. */
export interface Identity {
  key: string;
  cert: string;
}

const newKey = () => generateKeyPairSync("ec", { namedCurve: ALGORITHM.namedCurve });
const pemOf = (key: KeyObject) => key.export({ type: "pkcs8", format: "pem" }).toString();
const derOf = (key: KeyObject) => new Uint8Array(key.export({ type: "spki", format: "der" }));

async function library() {
  await import("reflect-metadata");
  return import("@peculiar/x509");
}

async function sign(
  subject: string,
  publicKey: KeyObject,
  signer: KeyObject,
  days: number,
  extensions: Extension[],
): Promise<string> {
  const { X509CertificateGenerator, SubjectKeyIdentifierExtension } = await library();
  const certificate = await X509CertificateGenerator.create({
    subject,
    issuer: NAME,
    notBefore: new Date(Date.now() - DAY),
    notAfter: new Date(Date.now() + days * DAY),
    publicKey: derOf(publicKey),
    signingKey: signer.toCryptoKey(ALGORITHM, false, ["sign"]),
    signingAlgorithm: ALGORITHM,
    extensions: [...extensions, await SubjectKeyIdentifierExtension.create(derOf(publicKey))],
  });
  return `${certificate.toString("pem")}\n`;
}

/** A certificate authority that only work boxes trust. */
export class Authority {
  readonly #identity: Identity;
  readonly #contexts = new Map<string, { context: Promise<SecureContext>; madeAt: number }>();

  constructor(identity: Identity) {
    this.#identity = identity;
  }

  static async generate(): Promise<Identity> {
    const { BasicConstraintsExtension, KeyUsageFlags, KeyUsagesExtension } = await library();
    const { publicKey, privateKey } = newKey();
    const extensions = [
      new BasicConstraintsExtension(true, 0, true),
      new KeyUsagesExtension(KeyUsageFlags.keyCertSign, true),
    ];
    return { key: pemOf(privateKey), cert: await sign(NAME, publicKey, privateKey, 20 * 365, extensions) };
  }

  /** What to answer a box with when it expects `host`. */
  contextFor(host: string): Promise<SecureContext> {
    const kept = this.#contexts.get(host);
    if (kept && Date.now() - kept.madeAt < DAY) return kept.context;
    if (this.#contexts.size >= MOST_KEPT) this.#contexts.clear();
    const context = this.issue(host).then((identity) => createSecureContext(identity));
    this.#contexts.set(host, { context, madeAt: Date.now() });
    return context;
  }

  async issue(host: string): Promise<Identity> {
    const x509 = await library();
    const { publicKey, privateKey } = newKey();
    const cert = await sign("CN=Switchboard", publicKey, createPrivateKey(this.#identity.key), 7, [
      new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? "ip" : "dns", value: host }]),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      // Python refuses a certificate without it.
      await x509.AuthorityKeyIdentifierExtension.create(
        derOf(new X509Certificate(this.#identity.cert).publicKey),
      ),
    ]);
    return { key: pemOf(privateKey), cert };
  }
}
