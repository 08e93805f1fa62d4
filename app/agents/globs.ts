import picomatch from "picomatch";

/** Globs as people write them in .gitignore: without a slash one matches at any depth, and `!` takes matches back. */
export function pathMatcher(globs: string[], { nocase = false } = {}): (path: string) => boolean {
  const rules = globs.map((written) => {
    const glob = written.replace(/^!/, "").replace(/\/$/, "");
    const rooted = glob.includes("/") ? glob.replace(/^\.?\//, "") : `**/${glob}`;
    // `dotall`, since a file's name may hold a newline.
    const options = { dot: true, flags: nocase ? "is" : "s" };
    return {
      wanted: !written.startsWith("!"),
      matches: picomatch([rooted || "**", `${rooted}/**`], options),
    };
  });
  return (path) => rules.findLast(({ matches }) => matches(path))?.wanted ?? false;
}
