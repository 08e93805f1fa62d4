import { listen } from "./listen.ts";

/** A stand-in for web sites and search services. A page is its HTML, or a function of the response and the request. */
export class Web {
  pages = new Map();
  /** `{ url, headers }` of every request. */
  requests = [];
  faults: string[] = [];
  url;
  close;

  static async start() {
    const web = new Web();
    return Object.assign(
      web,
      await listen(web.faults, async (request, response) => web.#serve(request, response)),
    );
  }

  get host() {
    return new URL(this.url).host;
  }

  #serve(request, response) {
    const url = new URL(request.url, this.url);
    this.requests.push({ url, headers: request.headers });
    const page = this.pages.get(url.pathname);
    if (typeof page === "function") return page(response, request);
    return response.writeHead(page ? 200 : 404, { "content-type": "text/html; charset=utf-8" }).end(page);
  }
}

export const redirectTo = (location) => (response) => response.writeHead(302, { location }).end();
