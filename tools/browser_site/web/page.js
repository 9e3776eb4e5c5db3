// What we add to JupyterLite's pages: a bar with the course's links, a status line, and a download.

import * as storage from "./storage.js";

const SITE = new URL("../..", import.meta.url);
const FILES = new URL("run/files/", SITE);

const bar = document.createElement("nav");
bar.id = "course-bar";
bar.innerHTML = `
  <a href="${SITE}index.html" id="course-home">All lessons</a>
  <a href="${SITE}run/tree/index.html" target="_blank">My files</a>
  <span id="course-status" role="status"><progress></progress><span></span></span>
  <button type="button">Download my work</button>`;
document.body.prepend(bar);

/** Show a line in the bar. `state` is "busy", "ready" or "problem". */
function show(state, text) {
  bar.dataset.state = state;
  bar.querySelector("#course-status span").textContent = text;
}

// The kernel

const READY = "Python is ready. Your work is saved in this browser.";
let started = false;

/** What kernel.js may ask of this page. */
const offered = {
  ...storage,
  starting() {
    started = false;
    show("busy", "Starting Python…");
  },
  loading(name) {
    if (name) show("busy", `${started ? "Loading" : "Starting Python: loading"} ${name}…`);
    else if (started) show("ready", READY);
  },
  started() {
    started = true;
    show("ready", READY);
  },
  failed: (why) => show("problem", `Python did not start. Check your connection, and reload. (${why})`),
  notSaved: (why) => show("problem", `A file was not saved. Download your work. (${why})`),
  prompt: (question) => window.prompt(question),
};

// JupyterLite starts the kernel's worker, so this is the only way to hear from it.
window.Worker = class extends Worker {
  constructor(...values) {
    super(...values);
    this.addEventListener("message", async ({ data, ports }) => {
      if (!data?.course) return;
      try {
        ports[0].postMessage({ result: await offered[data.course.name](...data.course.values) });
      } catch (error) {
        ports[0].postMessage({ error: error.message });
      }
    });
  }
};
// On a host that isolates its pages, JupyterLite would give the kernel a second set of files.
Object.defineProperty(window, "crossOriginIsolated", { value: false });

// Links and the download

async function save() {
  const context = window.jupyterapp?.shell.currentWidget?.context;
  if (context?.model.dirty) await context.save();
}

/** Where a link to a file should lead: to a lesson here, or to the site's page for that file. */
function destination({ href, pathname, hash }) {
  if (!href.startsWith(FILES.href)) return null;
  const path = pathname.slice(FILES.pathname.length); // JupyterLite has dropped any "../".
  if (path.endsWith(".ipynb")) return `${SITE}run/notebooks/index.html?path=${path}`;
  if (/^(exercises|pictures|recordings)\//.test(path)) return null;
  if (!path.includes(".")) return `${SITE}index.html#${path.replace(/\/$/, "")}`; // A folder.
  return `${SITE}${path.replace(/\.md$/, "")}.html${hash}`;
}

async function follow(event) {
  const link = event.target.closest?.(".jp-Notebook a[href], #course-bar a");
  if (!link) return;
  link.href = destination(link) ?? link.href;
  if (!link.href.startsWith(SITE.href) || link.href.startsWith(FILES.href) || link.target === "_self") return;
  event.stopPropagation(); // JupyterLite would look for the file among the learner's.
  const sameTab = link.search.startsWith("?path=") || link.id === "course-home";
  if (sameTab && event.type === "click" && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault(); // Each open lesson holds a Python of its own in memory.
    await save();
    location.assign(link.href);
  }
}

for (const type of ["click", "auxclick", "contextmenu"]) addEventListener(type, follow, true);

async function download() {
  await save();
  const files = await storage.notebooks();
  if (!Object.keys(files).length) return alert("There is nothing to download yet. Run a lesson first.");
  const name = prompt("Your name, for the name of the file:", localStorage.courseLearner ?? "");
  if (name === null) return;
  localStorage.courseLearner = name;
  const { zipSync } = await import("./fflate.js");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([zipSync(files)], { type: "application/zip" }));
  link.download = `${name.trim() || "my-work"}.zip`;
  link.click();
}

bar.querySelector("button").onclick = () =>
  download().catch((error) => show("problem", `The download failed. (${error.message})`));

if (document.body.dataset.notebook === "notebooks") show("busy", "Loading the notebook…");
