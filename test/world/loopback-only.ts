// Importing this makes any connection beyond loopback fail before it is dialled or its name is looked up.
import { Socket } from "node:net";

const GUARDED = Symbol.for("switchboard.loopback-only");

if (!Socket.prototype[GUARDED]) {
  const connect = Reflect.get(Socket.prototype, "connect");
  Socket.prototype[GUARDED] = true;
  Socket.prototype.connect = function (this: Socket, ...args) {
    const [first, second] = args.flat();
    const host = typeof first === "object" ? !first.path && first.host : typeof second === "string" && second;
    if (host && !/^(localhost|127(\.\d+){3}|::1)$/.test(host))
      throw new Error(`Tests stay on loopback, and ${host} is not.`);
    return Reflect.apply(connect, this, args);
  };
}
