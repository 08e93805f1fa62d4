// Holds the stand-in, and what is sent to it, to GitHub's published OpenAPI description.
import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import addFormats from "ajv-formats";

const spec = JSON.parse(readFileSync(new URL("openapi.json", import.meta.url), "utf8"));
const ajv = new Ajv({
  strict: false,
  validateSchema: false,
  logger: false,
  inlineRefs: false,
  code: { optimize: false },
});
addFormats.default(ajv);
ajv.addSchema({ components: spec.components }, "github");

const resolve = (node) =>
  node?.$ref
    ? resolve(
        node.$ref
          .split("/")
          .slice(1)
          .reduce((at, key) => at[key], spec),
      )
    : node;
const validators = new Map();

function check(schema, value, what) {
  if (!validators.has(schema)) {
    validators.set(
      schema,
      ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/components', '"github#/components'))),
    );
  }
  const validate = validators.get(schema);
  if (!validate(value))
    throw new Error(`${what} breaks the specification: ${ajv.errorsText(validate.errors)}`);
}

const PLACEHOLDERS = {
  uri: "http://127.0.0.1/",
  "uri-template": "http://127.0.0.1/",
  email: "a@example.com",
  "date-time": "2027-01-01T00:00:00Z",
};

/** `value`, with the required fields that it lacks filled in. Throws on a field that the schema does not have. */
function complete(node, value, path) {
  const schema = resolve(node);
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices && !schema.properties) {
    if (value === null || (value === undefined && choices.some(({ type }) => type === "null"))) return null;
    const faults: unknown[] = [];
    for (const choice of choices.filter(({ type }) => type !== "null")) {
      try {
        return complete(choice, value, path);
      } catch (error) {
        faults.push(error);
      }
    }
    throw faults[0];
  }
  if (schema.allOf) {
    const parts = schema.allOf.map(resolve).map((part) => resolve(part.anyOf?.[0] ?? part));
    const properties = Object.assign({}, ...parts.map((part) => part.properties));
    return complete({ properties, required: parts.flatMap((part) => part.required ?? []) }, value, path);
  }
  if (schema.type === "array") return (value ?? []).map((item) => complete(schema.items, item, path));
  if (schema.properties && value !== null) {
    const given = Object.keys(value ?? {}).filter((key) => value[key] !== undefined);
    const unknown = given.find((key) => !(key in schema.properties) && !schema.additionalProperties);
    if (unknown) throw new Error(`${path}.${unknown} is not in the specification.`);
    const keys = [...new Set([...given, ...(schema.required ?? [])])];
    return Object.fromEntries(
      keys.map((key) => [key, complete(schema.properties[key] ?? {}, value?.[key], `${path}.${key}`)]),
    );
  }
  if (value !== undefined) return value;
  return (
    schema.enum?.[0] ??
    { string: PLACEHOLDERS[schema.format] ?? "", integer: 0, number: 0, boolean: false }[schema.type] ??
    {}
  );
}

const operations = spec.operations.map((operation) => ({
  ...operation,
  pattern: new RegExp(
    `^${operation.path.replaceAll(/\{(\w+)\}/g, (_, name) => `(?<${name}>${name === "path" || operation.path.endsWith("/refs/{ref}") ? ".*" : "[^/]+"})`)}$`,
  ),
}));

/** The operation that a request is for, and its checked parameters. Throws if GitHub has none like it. */
export function readRequest(method, url, body) {
  // Octokit drops the slash before an empty path.
  url.pathname = url.pathname.replace(/^(\/repos\/[^/]+\/[^/]+\/contents)$/, "$1/");
  const operation = operations.find((one) => one.method === method && one.pattern.test(url.pathname));
  if (!operation) throw new Error("The stand-in has no such route.");
  const known = (operation.parameters ?? []).map(resolve);
  const inPath = Object.entries<string>(operation.pattern.exec(url.pathname).groups ?? {});
  const params = {};
  for (const [name, text] of [
    ...inPath.map(([key, value]) => [key, decodeURIComponent(value)]),
    ...url.searchParams,
  ]) {
    const schema = resolve(known.find((parameter) => parameter.name === name)?.schema);
    if (!schema) throw new Error(`${operation.operationId} has no parameter ${name}.`);
    params[name] = schema.type === "integer" ? Number(text) : text;
    check(schema, params[name], name);
  }
  const bodySchema = operation.requestBody?.content["application/json"].schema;
  if (bodySchema && (body || operation.requestBody.required)) {
    check(bodySchema, body, "The request");
    complete(bodySchema, body, "request");
  }
  return { operation, params };
}

/** The status and the whole body of an operation's usual answer. */
export function writeResponse(operation, value) {
  const status =
    Object.keys(operation.responses).find((code) => code === "201") ?? Object.keys(operation.responses)[0];
  const schema = resolve(operation.responses[status]).content?.["application/json"]?.schema;
  if (!schema) return { status: Number(status) };
  const body = complete(schema, value, "response");
  check(schema, body, "The response");
  return { status: Number(status), body };
}
