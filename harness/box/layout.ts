/** Where things are, as seen from inside a box. */
export const inBox = {
  /** Read-only: Node and this kind of box's own program. */
  runtime: "/opt/switchboard",
  /** Read-only: the worker's sockets, each named after a fencing token. */
  sockets: "/run/switchboard",
  home: "/tmp/home",
  /** Agent box only: the file that pi's events are appended to. */
  log: "/run/switchboard.log",
  /** Agent box only, read-only: what V8 compiled in an earlier box. */
  compileCache: "/opt/switchboard-compiled",
  /** Work box only, read-only: the certificate of the egress proxy's authority, where most programs look. */
  authority: "/etc/ssl/certs/ca-certificates.crt",
  /** Work box only. */
  workspace: "/workspace",
  /** Work box only: files that the worker hands in, outside the checkout. */
  scratch: "/tmp/attachments",
  /** Work box only, read-only: the mirror's git objects. */
  objects: "/run/git-objects",
};
