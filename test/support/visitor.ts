import { take } from "../world/model/scripts.ts";

/** A client of the pages that keeps cookies, as a browser would. */
export class Visitor {
  cookies = new Map();
  base;

  constructor(base) {
    this.base = base;
  }

  /** Signs in through the stand-in's pages; `visit` is from `serveBrowserPages`. */
  static async as(user, visit, base) {
    const visitor = new Visitor(base);
    visit.user = user;
    await visitor.follow("/sign-in/github");
    return visitor;
  }

  async fetch(path, { headers = {}, ...init } = {}) {
    const cookie = [...this.cookies.values()].join("; ");
    const response = await fetch(new URL(path, this.base), {
      redirect: "manual",
      headers: { cookie, ...headers },
      ...init,
    });
    for (const line of response.headers.getSetCookie())
      this.cookies.set(line.split("=")[0], line.split(";")[0]);
    return response;
  }

  async follow(path) {
    const response = await this.fetch(path);
    return response.headers.has("location") ? this.follow(response.headers.get("location")) : response;
  }

  async read(path) {
    return (await this.follow(path)).text();
  }

  post(path, fields = {}) {
    return this.fetch(path, { method: "POST", body: new URLSearchParams(fields) });
  }

  async formKey() {
    return take(await this.read("/runs"), /name="formKey" value="([^"]+)"/);
  }
}
