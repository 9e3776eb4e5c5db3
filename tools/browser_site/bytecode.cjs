// Adds a .pyc for each .py in some zip files: node bytecode.cjs PYODIDE_FOLDER ARCHIVE...

const fs = require("node:fs");
const [pyodideFolder, ...archives] = process.argv.slice(2);

const PYTHON = `
import importlib.util, py_compile, warnings, zipfile

warnings.simplefilter("ignore")

def add_bytecode(stays_zipped):
    with zipfile.ZipFile("archive.zip", "a", zipfile.ZIP_DEFLATED) as archive:
        for name in archive.namelist():
            if name.endswith(".py") and "/tests/" not in name:
                with open("module.py", "wb") as source:
                    source.write(archive.read(name))
                # Python trusts such bytecode only while the source is unchanged.
                mode = py_compile.PycInvalidationMode.CHECKED_HASH
                if py_compile.compile("module.py", "module.pyc", name, invalidation_mode=mode, quiet=2):
                    target = name + "c" if stays_zipped else importlib.util.cache_from_source(name)
                    archive.write("module.pyc", target)

add_bytecode
`;

require(pyodideFolder).loadPyodide().then((pyodide) => {
  const addBytecode = pyodide.runPython(PYTHON);
  for (const path of archives) {
    pyodide.FS.writeFile("archive.zip", fs.readFileSync(path));
    addBytecode(path.endsWith("python_stdlib.zip"));
    fs.writeFileSync(path, pyodide.FS.readFile("archive.zip"));
  }
});
