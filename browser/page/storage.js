// This file runs by itself, in a page of the origin whose local storage and IndexedDB it reads or fills.

/** @typedef {{name: string, keyPath: string | string[], unique: boolean, multiEntry: boolean}} SavedIndex */
/** @typedef {{name: string, keyPath: string | string[] | null, autoIncrement: boolean, indexes: SavedIndex[], records: unknown[][]}} SavedStore */
/** @typedef {{name: string, version: number, stores: SavedStore[]}} SavedDatabase */

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @param {Uint8Array} bytes */
function toBase64(bytes) {
  let binary = "";
  for (let i = 0; i < bytes.length; i += 8192) binary += String.fromCharCode(...bytes.subarray(i, i + 8192));
  return btoa(binary);
}

/**
 * Encodes a stored value for JSON. A string, a boolean, a finite number or null stays as it is. Any other value becomes
 * an array of its type and its content.
 * @param {any} value
 * @param {Set<unknown>} above the objects that hold it
 * @returns {Promise<unknown>}
 */
async function packValue(value, above = new Set()) {
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value;
  const type = Object.prototype.toString.call(value).slice(8, -1);
  if (typeof value !== "object") return [type, String(value)];
  if (above.has(value)) throw new TypeError("the value holds itself");
  const packAll = (/** @type {Iterable<unknown>} */ items) => Promise.all(Array.from(items, (item) => packValue(item, new Set(above).add(value))));
  if (type === "Object") return [type, await packAll(Object.entries(value))];
  if (type === "Array" || type === "Map" || type === "Set") return [type, await packAll(value)];
  if (type === "Date") return [type, String(value.getTime())];
  if (type === "RegExp") return [type, value.source, value.flags];
  if (type === "ArrayBuffer") return [type, toBase64(new Uint8Array(value))];
  if (ArrayBuffer.isView(value)) return [type, toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))];
  if (type === "Blob" || type === "File") return [type, toBase64(new Uint8Array(await value.arrayBuffer())), value.type, value.name];
  if (type === "CryptoKey") return [type, await crypto.subtle.exportKey("jwk", value), await packValue(value.algorithm), value.usages];
  throw new TypeError(`a ${type} cannot be saved`);
}

/**
 * Undoes packValue.
 * @param {any} packed
 * @returns {Promise<any>}
 */
async function unpackValue(packed) {
  if (!Array.isArray(packed)) return packed;
  const [type, content, second, third] = packed;
  const items = () => Promise.all(content.map(unpackValue));
  const bytes = () => Uint8Array.from(atob(content), (c) => c.charCodeAt(0)).buffer;
  /** @type {Record<string, () => unknown>} */
  const makers = {
    Undefined: () => undefined,
    Number: () => Number(content),
    BigInt: () => BigInt(content),
    Object: async () => Object.fromEntries(await items()),
    Array: items,
    Map: async () => new Map(await items()),
    Set: async () => new Set(await items()),
    Date: () => new Date(Number(content)),
    RegExp: () => new RegExp(content, second),
    ArrayBuffer: bytes,
    Blob: () => new Blob([bytes()], { type: second }),
    File: () => new File([bytes()], third, { type: second }),
    CryptoKey: async () => crypto.subtle.importKey("jwk", content, await unpackValue(second), true, third),
  };
  return makers[type]?.() ?? (type === "Undefined" ? undefined : new (/** @type {any} */ (globalThis)[type])(bytes()));
}

/**
 * Reads a database. It leaves out the records that cannot be saved, such as keys that may not be exported.
 * @param {string} name
 * @param {number} room in characters
 * @returns {Promise<{saved: SavedDatabase, size: number} | undefined>} nothing if the database is too large, or gone
 */
async function readDatabase(name, room) {
  const opening = indexedDB.open(name);
  opening.onupgradeneeded = () => opening.transaction?.abort(); // It has just been deleted, and must not be made again.
  const db = await resultOf(opening).catch(() => undefined);
  if (!db) return undefined;
  db.onversionchange = () => db.close();
  try {
    let size = 0;
    /** @type {SavedStore[]} */
    const stores = [];
    for (const storeName of db.objectStoreNames) {
      const open = () => db.transaction(storeName).objectStore(storeName);
      const store = open();
      const indexes = Array.from(store.indexNames, (each) => store.index(each)).map(({ name, keyPath, unique, multiEntry }) => ({ name, keyPath, unique, multiEntry }));
      /** @type {unknown[][]} */
      const records = [];
      stores.push({ name: storeName, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, records });
      for (let rest = null; ; ) {
        const batch = open();
        /** @type {[IDBValidKey[], unknown[]]} */
        const [keys, values] = await Promise.all([resultOf(batch.getAllKeys(rest, 100)), resultOf(batch.getAll(rest, 100))]);
        for (const [i, key] of keys.entries()) {
          const record = await Promise.all([packValue(key), packValue(values[i])]).catch(() => undefined);
          if (record) records.push(record);
          size += JSON.stringify(record ?? "").length;
          if (size > room) return undefined;
        }
        if (keys.length < 100) break;
        rest = IDBKeyRange.lowerBound(keys.at(-1), true);
      }
    }
    return { saved: { name, version: db.version, stores }, size };
  } finally {
    db.close();
  }
}

/**
 * Returns the origin's storage as JSON.
 * @param {string} wanted the origin
 * @param {number} room for the databases, in characters, or 0 to leave them out
 */
async function readStorage(wanted, room) {
  if (origin !== wanted) throw new Error("the page has gone elsewhere");
  const keys = Array.from({ length: localStorage.length }, (_, i) => localStorage.key(i) ?? "");
  const local = Object.fromEntries(keys.map((key) => [key, localStorage.getItem(key)]));
  const databases = [];
  for (const { name } of room ? await indexedDB.databases() : []) {
    // No database takes more than half the room, so that a cache does not crowd a login out.
    const read = await readDatabase(name ?? "", room / 2);
    if (!read) continue;
    databases.push(read.saved);
    room -= read.size;
  }
  return JSON.stringify({ local, databases: databases.length ? databases : undefined });
}

/**
 * Fills the storage of an origin that has none.
 * @param {string} wanted the origin
 * @param {string} json as readStorage returns it
 */
async function writeStorage(wanted, json) {
  if (origin !== wanted) throw new Error("the page has gone elsewhere");
  /** @type {{local?: Record<string, string>, databases?: SavedDatabase[]}} */
  const { local = {}, databases = [] } = JSON.parse(json);
  for (const [key, value] of Object.entries(local)) localStorage.setItem(key, value);
  for (const { name, version, stores } of databases) {
    const records = await Promise.all(stores.map((store) => Promise.all(store.records.map((record) => Promise.all(record.map(unpackValue))))));
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const [i, { name, keyPath, autoIncrement, indexes }] of stores.entries()) {
        const store = opening.result.createObjectStore(name, { keyPath, autoIncrement });
        for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
        for (const [key, value] of records[i] ?? []) store.put(value, keyPath === null ? key : undefined);
      }
    };
    (await resultOf(opening)).close();
  }
  return "null";
}
