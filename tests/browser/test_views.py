import nbformat
import pytest

CELLS = [
    r"""
from agentkit import Agent, Parallel, ScriptedModel, evaluate_routing
ANSWER = r"<script>window.ran = true</script> $5 and $6, \(x\) \begin{a}b\end{a}"
Parallel([Agent(name, model=ScriptedModel([ANSWER])) for name in "ab"]).run("Costs $1 or $2?")
""",
    """
model = ScriptedModel(["Hi"] * 4, delay=0.5)
evaluate_routing(Agent("desk", model=model), [("Hello", None)] * 4, concurrency=1)
""",
    "from IPython.display import Latex\nLatex('$x^2$')",
]


@pytest.mark.browser
def test_views_show_text_as_text_and_the_progress_bar_goes_away(lab, folder):
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "v.ipynb")
    page = lab.open("v.ipynb")
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    page.wait_for_selector(".jp-OutputArea progress:not([value='0'])", state="attached")
    page.wait_for_selector("mjx-container", state="attached")  # MathJax has done its round.
    run, report = page.locator(".ak").all()
    shown = r"<script>window.ran = true</script> $5 and $6, \(x\) \begin{a}b\end{a}"
    assert shown in run.inner_text()
    assert page.locator(".ak mjx-container").count() == 0
    assert page.evaluate("window.ran") is None
    assert run.locator(".flow .box").first.is_visible()
    assert not run.locator(".seen").first.is_visible()
    assert "4 of 4 routed as expected" in report.inner_text()
    assert page.locator(".jp-OutputArea progress").count() == 0
