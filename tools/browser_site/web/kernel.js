// Runs in the kernel's worker. JupyterLite takes this file for Pyodide, and calls `loadPyodide`.

import { loadPyodide as loadPlainPyodide } from "../pyodide/pyodide.mjs";
import { Mirror } from "./mirror.js";

const SITE = new URL("..", import.meta.url).href;

/** Call one of the functions that page.js offers, and wait for its result. */
function ask(name, ...values) {
  const { port1, port2 } = new MessageChannel();
  postMessage({ course: { name, values } }, [port2]);
  return new Promise((resolve, reject) => {
    port1.onmessage = ({ data }) => {
      port1.close();
      "error" in data ? reject(new Error(data.error)) : resolve(data.result);
    };
  });
}

async function get(path) {
  const response = await fetch(SITE + path, { cache: "no-cache" }); // The site may be newer.
  if (!response.ok) throw new Error(`${path} is missing from the site (${response.status})`);
  return response;
}

/** A package's bytes. The request blocks, because Python's `import` cannot wait in another way. */
function downloadPackage(file) {
  ask("loading", file.split("-")[0]);
  try {
    const request = new XMLHttpRequest();
    request.open("GET", `${SITE}packages/${file}`, false);
    request.responseType = "arraybuffer";
    request.send();
    if (request.status !== 200) throw new Error(`status ${request.status}`);
    return new Uint8Array(request.response);
  } finally {
    ask("loading", null);
  }
}

async function start({ stdout, stderr }) {
  const [pyodide, course, packages, startup] = await Promise.all([
    loadPlainPyodide({ indexURL: `${SITE}pyodide/`, env: { AGENTKIT_SITE_URL: SITE }, stdout, stderr }),
    get("course/course.zip").then((response) => response.arrayBuffer()),
    get("packages/index.json").then((response) => response.text()),
    get("course/startup.py").then((response) => response.text()),
  ]);
  pyodide.unpackArchive(course, "zip", { extractDir: "/course" });
  const mirror = new Mirror(pyodide.FS, "/course/notebooks", ask);
  pyodide.registerJsModule("course_page", {
    packages,
    download: downloadPackage,
    sync: () => mirror.sync(),
    prompt: (question) => ask("prompt", question),
  });
  await pyodide.runPythonAsync(startup, { globals: pyodide.toPy({}), filename: "startup.py" });
  setInterval(() => mirror.syncIfChanged(), 1000); // A widget writes files when no cell is running.
  return pyodide;
}

export async function loadPyodide(options) {
  try {
    ask("starting");
    const pyodide = await start(options);
    ask("started");
    return pyodide;
  } catch (error) {
    ask("failed", String(error.message).trim().split("\n").at(-1));
    throw error;
  }
}
