// Run by Node.js as a site is built. It starts the site's own Python, for `precompile.py`.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const runtime = process.argv[2];
const { loadPyodide } = await import(pathToFileURL(join(runtime, "pyodide.mjs")));
const pyodide = await loadPyodide({ indexURL: runtime });
const archives = ["packages.zip", "extras.zip", "python_stdlib.zip"];
const read = (name) => new Uint8Array(readFileSync(join(runtime, name)));
pyodide.unpackArchive(read(archives[0]), "zip", { extractDir: pyodide.FS.cwd() });
for (const name of archives) pyodide.FS.writeFile(name, read(name));
pyodide.pyimport("gbexplain.playground.precompile").precompile();
for (const name of archives) writeFileSync(join(runtime, name), pyodide.FS.readFile(name));
