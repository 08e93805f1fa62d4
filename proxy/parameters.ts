import { z } from "zod";

/** A tool's arguments as the model is shown them. */
export function parametersOf(schema: z.ZodType) {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, {
    io: "input",
    // zod spells out the bounds of every integer, at a cost in each request.
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return parameters;
}
