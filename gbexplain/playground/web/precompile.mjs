// Run by Node.js as a site is built. It starts the site's own Python, for `precompile.py`.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const runtime = process.argv[2];
const { loadPyodide } = await import(pathToFileURL(join(runtime, "pyodide.mjs")));
const pyodide = await loadPyodide({ indexURL: runtime });
const path = join(runtime, "packages.zip");
const packages = new Uint8Array(readFileSync(path));
pyodide.unpackArchive(packages, "zip", { extractDir: pyodide.FS.cwd() });
pyodide.FS.writeFile("packages.zip", packages);
pyodide.pyimport("gbexplain.playground.precompile").precompile("packages.zip");
writeFileSync(path, pyodide.FS.readFile("packages.zip"));
