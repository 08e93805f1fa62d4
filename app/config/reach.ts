export const operator = {};
export const repository = {};
