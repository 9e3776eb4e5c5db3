"""Follows the manual's page on adding an exercise, word for word, in a copy of the course."""

import re
import shlex
import shutil

from nbformat import v4

from tests.cli.samples import run
from tests.course.notebooks import cell, write


def add_exercise(copy):
    """Do the page's first two steps. Return the check's file, the notebook and its cells."""
    page = (copy / "docs/your-class.md").read_text(encoding="utf-8")
    check, *cells = re.findall(r"(?s)```py\n(.*?)```", page)
    module, notebook = (copy / name for name in re.findall(r"`(notebooks/\S+)`", page))
    module.write_text(check, encoding="utf-8")
    heading = v4.new_markdown_cell(re.search(r"`(# .*?)`", page)[1])
    write(notebook, heading, *(cell(source, count=None) for source in cells))
    return module, notebook, cells


def follow_the_page(copy, scripts):
    _, notebook, (business, _, check) = add_exercise(copy)
    page = (copy / "docs/your-class.md").read_text(encoding="utf-8")
    grade, grade_again, prove = map(shlex.split, re.findall(r"(?s)```bash\n(.*?)```", page))

    def do(program, *arguments):
        return run(scripts / program, *arguments, cwd=copy)

    assert "lesson50.bread: the starter does not pass. Solutions that pass: 1." in do(*prove)

    answer = 'baker = Agent("mine", tools=[loaves_left])'
    progress = "from exercises import progress\nprogress()"
    mine = write(notebook.with_name("mine.ipynb"), *map(cell, [business, answer, check, progress]))
    run(scripts / "python", "-m", "jupyter", "execute", "--inplace", mine)
    assert "Lesson 50:  ✓ Sell the bread" in mine.read_text(encoding="utf-8")

    for name, file in {"Ada": mine, "Bo": notebook}.items():
        (copy / "handins" / name).mkdir(parents=True)
        shutil.copy(file, copy / "handins" / name)
    for command in (grade, grade_again):
        table = do(*command)
        assert re.search(r"Solved +50\nAda +1/1 +#\nBo +0/1 +\.\n", table), table
    assert "Ada,50,lesson50.bread,Sell the bread,1" in (copy / "marks.csv").read_text("utf-8")
