"""The parts of `tools/export_html.py`: one page for each notebook, document or source file."""
