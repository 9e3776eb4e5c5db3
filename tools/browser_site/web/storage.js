// The learner's files, which JupyterLite keeps in the browser. The course's own are not among them.

const contents = () => window.jupyterapp.serviceManager.contents;

/** Every stored file and folder. The public way would also list the site's, folder by folder. */
async function everything() {
  const found = [];
  await (await contents()._defaultDrive.storage).iterate((file) => void found.push(file));
  return found;
}

function bytesOf({ type, format, content }) {
  if (type === "directory") return null;
  if (format === "base64") return Uint8Array.from(atob(content), (c) => c.charCodeAt(0));
  return new TextEncoder().encode(format === "json" ? JSON.stringify(content, null, 1) : content);
}

function modelOf(path, bytes) {
  if (!bytes) return { type: "directory", format: "json" };
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    if (path.endsWith(".ipynb")) return { format: "json", content: JSON.parse(text) };
    return { format: "text", content: text };
  } catch {
    const content = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    return { format: "base64", content };
  }
}

/** The version of every path, and the bytes of those that differ from `known`. A folder has none. */
export async function changesSince(known) {
  const versions = {};
  const files = {};
  for (const file of await everything()) {
    versions[file.path] = file.last_modified;
    if (known[file.path] !== file.last_modified) files[file.path] = bytesOf(file);
  }
  return { versions, files };
}

/** Store a file or a folder, and return its version. */
export async function write(path, bytes) {
  // JupyterLite decodes a path, so a % in a name must be encoded.
  const saved = await contents().save(path.replaceAll("%", "%25"), modelOf(path, bytes));
  return saved.last_modified;
}

export const remove = (path) => contents().delete(path.replaceAll("%", "%25"));

/** The bytes of each notebook, by path, without any key that the settings file holds. */
export async function notebooks() {
  const files = (await everything()).filter((file) => file.type !== "directory");
  const text = (file) => new TextDecoder().decode(bytesOf(file));
  const settings = files.filter((file) => file.path.endsWith(".env")).map(text).join("\n");
  const keys = [...settings.matchAll(/(?:KEY|TOKEN)\s*=\s*['"]?([^\s'"]{8,})/g)].map((found) => found[1]);
  const clean = (file) => keys.reduce((all, key) => all.replaceAll(key, "[key removed]"), text(file));
  const found = files.filter((file) => file.path.endsWith(".ipynb"));
  return Object.fromEntries(found.map((file) => [file.path, new TextEncoder().encode(clean(file))]));
}
