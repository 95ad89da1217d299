// Serves the library of TypeScript 5 or 6, whose path is the argument, over as much of LSP as the daemon uses.
// Projects are found as in tsserver. The daemon reports changes on disk, so nothing here watches or waits.
"use strict";
const { dirname } = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
/** @type {typeof import("typescript")} */
const ts = require(process.argv[1]);

/** @type {Set<{path: string, isFolder: boolean, changed: (path: string, kind: number) => void}>} */
const watches = new Set();
/** The work that the library has put off. It is done before the next answer. @type {Set<() => void>} */
const delayed = new Set();
const watch = (isFolder) => (path, changed) => {
  const entry = { path, isFolder, changed };
  watches.add(entry);
  return { close: () => watches.delete(entry) };
};
const delay = (work, args) => {
  const entry = () => work(...args);
  delayed.add(entry);
  return entry;
};
const cancel = (entry) => delayed.delete(entry);
const nothing = () => undefined;
const logger = Object.fromEntries(
  ["close", "hasLevel", "loggingEnabled", "perftrc", "info", "startGroup", "endGroup", "msg", "getLogFileName"].map((name) => [name, nothing]),
);
const projects = new ts.server.ProjectService({
  host: {
    ...ts.sys,
    watchFile: watch(false),
    watchDirectory: watch(true),
    setTimeout: (work, _, ...args) => delay(work, args),
    setImmediate: (work, ...args) => delay(work, args),
    clearTimeout: cancel,
    clearImmediate: cancel,
  },
  logger,
  cancellationToken: ts.server.nullCancellationToken,
  typingsInstaller: ts.server.nullTypingsInstaller,
  useSingleInferredProject: true,
  useInferredProjectPerProjectRoot: false,
});
projects.setHostConfiguration({ preferences: { includePackageJsonAutoImports: "off" } });
projects.setCompilerOptionsForInferredProjects({ allowJs: true, allowNonTsExtensions: true, allowImportingTsExtensions: true, noEmit: true, jsx: "preserve", target: "esnext", module: "esnext", moduleResolution: "bundler" });

function catchUp() {
  for (let round = 0; round < 10 && delayed.size > 0; round++) {
    for (const work of [...delayed]) if (delayed.delete(work)) work();
  }
}

/** Returns the language service of a request's file, the file's path, and the offset of the request's position. */
function at({ textDocument, position }) {
  const file = ts.server.toNormalizedPath(fileURLToPath(textDocument.uri));
  const service = projects.getDefaultProjectForFile(file, true).getLanguageService();
  const offset = position && service.getProgram().getSourceFile(file).getPositionOfLineAndCharacter(position.line, position.character);
  return [service, file, offset];
}

function range(service, file, { start = 0, length = 0 }) {
  return { start: service.toLineColumnOffset(file, start), end: service.toLineColumnOffset(file, start + length) };
}

const locate = (service, { fileName, textSpan }) => ({ uri: pathToFileURL(fileName).href, range: range(service, fileName, textSpan) });
const locations = (method) => (params) => {
  const [service, file, offset] = at(params);
  return (service[method](file, offset) ?? []).map((found) => locate(service, found));
};

/** LSP's numbers for TypeScript's kinds of symbol. The rest are variables. */
const kinds = { module: 2, class: 5, "local class": 5, type: 5, method: 6, property: 7, getter: 7, setter: 7, constructor: 9, enum: 10, interface: 11, function: 12, "local function": 12, const: 14, "enum member": 22 };

function outline(service, file, items = []) {
  return items.filter(({ kind }) => kind !== "alias").map(({ text, kind, spans, nameSpan, childItems }) => ({
    name: text,
    kind: kinds[kind] ?? 13,
    range: range(service, file, spans[0]),
    selectionRange: range(service, file, nameSpan ?? spans[0]),
    children: outline(service, file, childItems),
  }));
}

const setText = (uri, text) => projects.openClientFile(fileURLToPath(uri), text);

const handlers = {
  initialize: () => ({ capabilities: { diagnosticProvider: {} } }),
  "textDocument/didOpen": ({ textDocument }) => setText(textDocument.uri, textDocument.text),
  "textDocument/didChange": ({ textDocument, contentChanges }) => {
    const info = projects.getScriptInfo(fileURLToPath(textDocument.uri));
    info.editContent(0, info.getSnapshot().getLength(), contentChanges[0].text);
  },
  "textDocument/didClose": ({ textDocument }) => projects.closeClientFile(fileURLToPath(textDocument.uri)),
  "workspace/didChangeWatchedFiles": ({ changes }) => {
    const byPath = new Map();
    for (const entry of watches) byPath.set(entry.path, [...(byPath.get(entry.path) ?? []), entry]);
    const reported = new Set();
    // The library caches listings, so it must hear of a file's folders first, in case they have come or gone too.
    const report = (path, type) => {
      if (reported.has(path) || path === dirname(path) || `${process.cwd()}/`.startsWith(`${path}/`)) return;
      reported.add(path);
      report(dirname(path), type);
      for (let folder = path; folder !== dirname(folder); folder = dirname(folder)) {
        for (const entry of byPath.get(folder) ?? []) if (entry.isFolder && watches.has(entry)) entry.changed(path, type - 1);
      }
    };
    for (const { uri, type } of changes) {
      const file = fileURLToPath(uri);
      for (const entry of byPath.get(file) ?? []) if (watches.has(entry)) entry.changed(file, type - 1);
      if (type !== 2) report(file, type);
    }
  },
  "textDocument/diagnostic": (params) => {
    const [service, file] = at(params);
    const items = [...service.getSyntacticDiagnostics(file), ...service.getSemanticDiagnostics(file)].map((found) => ({
      range: range(service, file, found),
      severity: [2, 1, 4, 3][found.category],
      source: "ts",
      message: ts.flattenDiagnosticMessageText(found.messageText, "\n"),
    }));
    return { kind: "full", items };
  },
  "textDocument/definition": locations("getDefinitionAtPosition"),
  "textDocument/references": locations("getReferencesAtPosition"),
  "textDocument/implementation": locations("getImplementationAtPosition"),
  "textDocument/hover": (params) => {
    const [service, file, offset] = at(params);
    const info = service.getQuickInfoAtPosition(file, offset);
    return info && { contents: [ts.displayPartsToString(info.displayParts), ts.displayPartsToString(info.documentation)].filter(Boolean) };
  },
  "textDocument/documentSymbol": (params) => {
    const [service, file] = at(params);
    return outline(service, file, service.getNavigationTree(file).childItems);
  },
  "workspace/symbol": ({ query }) => {
    // A search covers every project of a monorepo, and not only those with an open file.
    for (const config of ts.sys.readDirectory(process.cwd(), [".json"], ["**/node_modules"], ["**/tsconfig.json"], 5)) {
      if (!projects.configuredProjects.has(projects.toPath(config))) {
        projects.openExternalProject({ projectFileName: `${config}.project`, rootFiles: [{ fileName: config }], options: {} });
      }
    }
    return [...projects.configuredProjects.values(), ...projects.inferredProjects].flatMap((project) => {
      const service = project.getLanguageService();
      return service.getNavigateToItems(query, 500, undefined, false, true)
        .filter(({ kind }) => kind !== "alias")
        .map((found) => ({ name: found.name, kind: kinds[found.kind] ?? 13, containerName: found.containerName, location: locate(service, found) }));
    });
  },
};

function receive({ id, method, params }) {
  if (id === undefined) return void handlers[method]?.(params);
  let answer;
  try {
    catchUp();
    answer = { result: handlers[method](params) ?? null };
  } catch (error) {
    answer = { error: { code: -32603, message: String(error) } };
  }
  const body = JSON.stringify({ jsonrpc: "2.0", id, ...answer });
  process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}

let unread = Buffer.alloc(0);
process.stdin.on("data", (chunk) => {
  unread = Buffer.concat([unread, chunk]);
  for (;;) {
    const start = unread.indexOf("\r\n\r\n") + 4;
    const end = start + Number(/\d+/.exec(unread.toString("latin1", 0, start))?.[0]);
    if (!(end <= unread.length)) return;
    const message = JSON.parse(unread.toString("utf8", start, end));
    unread = unread.subarray(end);
    receive(message);
  }
});
