"""The part of the site that runs the lessons: JupyterLite, with Python compiled to WebAssembly.

`downloads.py` fetches the pinned parts, `lite.py` puts them together, and `web/` holds the code
that runs in the learner's browser.
"""
