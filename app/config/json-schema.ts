import { z } from "zod";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** What a file may hold, for editors, the reference page and hints. */
export function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, { io: "input", target: "draft-7", unrepresentable: "any" });
}

/** The schema of one key of an object or a map, or of an array's items. */
export function childOf(
  { properties, additionalProperties, items }: JsonSchema,
  key: PropertyKey,
): JsonSchema | undefined {
  const child = properties?.[String(key)] ?? items ?? additionalProperties;
  return typeof child === "object" && !Array.isArray(child) ? child : undefined;
}
