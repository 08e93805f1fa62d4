const account = (id, login, type = "User") => ({ id, login, type });

export const admin = account(1, "an-admin");
export const maintainer = account(2, "a-maintainer");
export const writer = account(3, "a-writer");
export const otherWriter = account(4, "another-writer");
export const reader = account(5, "a-reader");
export const stranger = account(6, "a-stranger");
export const otherBot = account(7, "other[bot]", "Bot");

export const SLUG = "acme-helper";
export const ourBot = account(99, `${SLUG}[bot]`, "Bot");

export const everyone = [admin, maintainer, writer, otherWriter, reader, stranger, otherBot, ourBot];
