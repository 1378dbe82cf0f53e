// Long names in little room.

/**
 * Drops template arguments and then outer scopes until a name fits, as far as it has any. What
 * tells one function from the next is at the end of its name.
 * @param {string} name
 * @param {number} letters
 */
export function shortened(name, letters) {
    for (const part of [/<[^<>]*>/, /\b\w+::/])
        while (name.length > letters && part.test(name)) name = name.replace(part, "");
    return name;
}
