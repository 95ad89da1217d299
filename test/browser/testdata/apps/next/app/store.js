// Next.js loads a module once for each route, so the list is kept outside it.
export const tickets = (globalThis.tickets ??= []);
