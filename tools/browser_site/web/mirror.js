// Keeps a folder in the kernel's memory in step with the files that the browser stores.
//
// JupyterLite's own way needs a service worker, which a page on plain HTTP may not have.

export class Mirror {
  constructor(FS, folder, ask) {
    Object.assign(this, { FS, folder, ask });
    this.stored = {}; // By path: the version in the browser's storage that we last saw.
    this.seen = this.scan(); // By path: how the file in memory looked at that time.
    this.queue = Promise.resolve();
  }

  /** Store what Python has changed, and then take what the learner or another lesson has. */
  sync() {
    const both = () => this.push().then(() => this.pull());
    this.queue = this.queue.then(both).catch((error) => this.ask("notSaved", error.message));
    return this.queue;
  }

  syncIfChanged() {
    if (this.changed(this.scan()).length) this.sync();
  }

  async push() {
    const now = this.scan();
    for (const path of this.changed(now)) {
      if (!(path in now)) {
        await this.ask("remove", path);
        delete this.stored[path];
        delete this.seen[path];
      } else if (this.FS.analyzePath(this.inMemory(path)).exists) {
        const bytes = now[path] === "folder" ? null : this.FS.readFile(this.inMemory(path));
        this.stored[path] = await this.ask("write", path, bytes);
        this.seen[path] = now[path];
      }
    }
  }

  async pull() {
    const { versions, files } = await this.ask("changesSince", this.stored);
    const gone = Object.keys(this.stored).filter((path) => !(path in versions));
    const unsaved = new Set(this.changed(this.scan())); // Python went on while we waited.
    for (const path of gone.sort().reverse()) {
      if (unsaved.has(path)) continue;
      const remove = this.seen[path] === "folder" ? this.FS.rmdir : this.FS.unlink;
      try {
        remove(this.inMemory(path));
        delete this.seen[path];
      } catch {} // A folder that still holds the course's own files stays.
    }
    for (const [path, bytes] of Object.entries(files)) {
      if (unsaved.has(path)) continue;
      const target = this.inMemory(path);
      this.FS.mkdirTree(bytes ? target.slice(0, target.lastIndexOf("/")) : target);
      if (bytes) this.FS.writeFile(target, bytes);
      this.seen[path] = this.look(path);
    }
    this.stored = versions;
  }

  changed(now) {
    return Object.keys({ ...this.seen, ...now }).filter((path) => now[path] !== this.seen[path]);
  }

  /** How everything in memory looks. A folder comes before its files. */
  scan(prefix = "", found = {}) {
    for (const name of this.FS.readdir(this.inMemory(prefix))) {
      if ([".", "..", "__pycache__"].includes(name)) continue;
      const look = this.look(prefix + name);
      if (look) found[prefix + name] = look;
      if (look === "folder") this.scan(`${prefix}${name}/`, found);
    }
    return found;
  }

  look(path) {
    const { mode, mtime, size } = this.FS.lstat(this.inMemory(path));
    if (this.FS.isDir(mode)) return "folder";
    return this.FS.isFile(mode) ? `${size} bytes at ${+mtime}` : undefined;
  }

  inMemory(path) {
    return `${this.folder}/${path}`;
  }
}
