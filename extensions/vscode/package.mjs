// Bundles the extension and packs it: node package.mjs OUTPUT.vsix

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { cp, mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

const source = import.meta.dirname;
const packagePath = resolve(process.argv[2]);

// A folder of its own lets several builds run at once.
const stage = await mkdtemp(join(tmpdir(), "thole-vsix-"));
try {
  const bundle = { absWorkingDir: source, outdir: join(stage, "dist"), bundle: true, minify: true, target: "es2022" };
  await Promise.all([
    build({ ...bundle, entryPoints: ["src/main.ts"], platform: "node", external: ["vscode"] }),
    build({ ...bundle, entryPoints: ["webview/pdf.ts"], format: "esm" }),
    cp(join(source, "package.json"), join(stage, "package.json")),
    cp(join(source, "README.md"), join(stage, "README.md")),
    cp(join(source, "../../LICENSE"), join(stage, "LICENSE")),
    cp(join(source, "../../node_modules/pdfjs-dist/LICENSE"), join(stage, "dist/pdf.LICENSE")),
    cp(join(source, "../../node_modules/vscode-jsonrpc/License.txt"), join(stage, "dist/vscode-jsonrpc.LICENSE")),
    mkdir(dirname(packagePath), { recursive: true }),
  ]);
  await createVSIX({ cwd: stage, packagePath, dependencies: false, allowMissingRepository: true });
} finally {
  await rm(stage, { recursive: true });
}
