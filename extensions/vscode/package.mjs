// Bundles the extension and packs it: node package.mjs OUTPUT.vsix [TARGET PROGRAMS]
// With a target, such as linux-x64, the package is for that platform and carries the folder of programs.

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { createHash } from "node:crypto";
import { cp, mkdir, mkdtemp, readFile, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

const source = import.meta.dirname;
const [output, target, programs] = process.argv.slice(2);
const packagePath = resolve(output);
const webviews = ["pdf.ts", "pdf.css", "report.ts", "browser.ts", "browser.css"].map((name) => `webview/${name}`);

/** Makes all modules share one `require("vscode")`. Each separate call would read the disk and copy the API's names, which slows activation. */
const requireOnce = {
  name: "require-once",
  setup(plugin) {
    plugin.onResolve({ filter: /^vscode$/ }, ({ path, namespace }) => (namespace === "once" ? { path, external: true } : { path, namespace: "once" }));
    plugin.onLoad({ filter: /./, namespace: "once" }, () => ({ contents: 'export * from "vscode";' }));
  },
};

// A folder of its own lets several builds run at once.
const stage = await mkdtemp(join(tmpdir(), "thole-vsix-"));
try {
  const bundle = { absWorkingDir: source, outdir: join(stage, "dist"), bundle: true, minify: true, target: "es2022" };
  await Promise.all([
    build({ ...bundle, entryPoints: ["src/main.ts"], platform: "node", plugins: [requireOnce], loader: { ".html": "text" } }),
    build({ ...bundle, entryPoints: webviews, format: "esm", loader: { ".svg": "empty", ".gif": "empty" } }),
    // What PDF.js loads for the fonts that a file does not embed, and for scanned pages.
    ...["cmaps", "standard_fonts", "wasm"].map((name) => cp(join(source, "../../node_modules/pdfjs-dist", name), join(stage, "dist", name), { recursive: true })),
    cp(join(source, "package.json"), join(stage, "package.json")),
    cp(join(source, "media"), join(stage, "media"), { recursive: true }),
    cp(join(source, "README.md"), join(stage, "README.md")),
    cp(join(source, "../../LICENSE"), join(stage, "LICENSE")),
    cp(join(source, "../../node_modules/pdfjs-dist/LICENSE"), join(stage, "dist/pdf.LICENSE")),
    cp(join(source, "../../node_modules/vscode-jsonrpc/License.txt"), join(stage, "dist/vscode-jsonrpc.LICENSE")),
    mkdir(dirname(packagePath), { recursive: true }),
  ]);
  if (target) await addPrograms(join(stage, "dist/programs"));
  await createVSIX({ cwd: stage, packagePath, target, dependencies: false, allowMissingRepository: true });
} finally {
  await rm(stage, { recursive: true });
}

/** The stamp tells the extension, without reading the programs, whether it has copied them already. */
async function addPrograms(folder) {
  await cp(programs, folder, { recursive: true });
  const hash = createHash("sha256");
  for (const name of (await readdir(folder)).sort()) hash.update(await readFile(join(folder, name)));
  const { version } = JSON.parse(await readFile(join(source, "package.json"), "utf8"));
  await writeFile(join(folder, "stamp"), `${version} ${hash.digest("hex")}\n`);
}
