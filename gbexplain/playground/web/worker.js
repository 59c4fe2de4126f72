// The static site's Python. It answers the page with the same messages as the local server.
import { loadPyodide } from "./pyodide.mjs";

async function download(name) {
  const response = await fetch(new URL(name, import.meta.url));
  if (!response.ok) throw new Error(`${name} could not be fetched (${response.status}).`);
  return response.arrayBuffer();
}

async function start() {
  // The compiled modules have no docstrings, and NumPy's others must know not to look for them.
  const loading = loadPyodide({ env: { PYTHONOPTIMIZE: "2" } });
  const [pyodide, packages] = await Promise.all([loading, download("packages.zip")]);
  const unpack = (archive) => pyodide.unpackArchive(archive, "zip", { extractDir: pyodide.FS.cwd() });
  unpack(packages);
  const gc = pyodide.pyimport("gc");
  gc.disable(); // what loads stays to the end, so searching it for garbage is time lost
  const { respond } = pyodide.pyimport("gbexplain.playground.respond");
  gc.freeze();
  gc.enable();
  return { unpack, respond };
}

const started = start();
let hasExtras = false;

async function answer(request) {
  const { unpack, respond } = await started;
  postMessage({ started: true });
  const progress = (done, total) => postMessage({ progress: [done, total] });
  try {
    return respond(request, progress);
  } catch (error) {
    if (error.type !== "ModuleNotFoundError" || hasExtras) throw error;
    unpack(await download("extras.zip"));
    hasExtras = true;
    return respond(request, progress);
  }
}

onmessage = ({ data }) => answer(data).then(
  (reply) => postMessage({ reply: JSON.parse(reply) }),
  (error) => postMessage({ failure: error.message.trim().split("\n").at(-1) }),
);
