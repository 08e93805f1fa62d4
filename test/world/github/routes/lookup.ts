export const lookupRoutes = {};
