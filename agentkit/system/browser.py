"""What differs in a browser tab, where Python is Pyodide and has no threads or sockets."""

import sys

IN_BROWSER = sys.platform == "emscripten"
