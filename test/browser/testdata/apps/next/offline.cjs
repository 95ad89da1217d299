// Next.js asks the registry for its latest version. It also fetches its own pages, after a form's redirect.
const { fetch } = globalThis;
globalThis.fetch = async (to, ...rest) => {
  if (!["127.0.0.1", "localhost"].includes(new URL(to.url ?? to).hostname)) throw new Error("offline");
  return fetch(to, ...rest);
};
