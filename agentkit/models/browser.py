"""How a browser tab runs the embedding model, and reaches a model's service."""

import json
import os
from collections.abc import Callable
from typing import Any

from agentkit.errors import SetupError
from agentkit.system.browser import wait
from agentkit.system.progress import progress_bar

MEGABYTES = 90
LOAD = """async (site, onMegabyte) => {
  const get = async (name) => {
    const response = await fetch(`${site}practice/${name}`);
    if (!response.ok) throw new Error(`${name} gave status ${response.status}`);
    return response;
  };
  let bytes = 0, shown = 0;
  const counter = new TransformStream({ transform(chunk, next) {
    for (bytes += chunk.length; shown + 1e6 <= bytes; shown += 1e6) onMegabyte();
    next.enqueue(chunk);
  } });
  const file = await new Response((await get("onnx/model.onnx")).body.pipeThrough(counter)).bytes();
  const ort = await import(`${site}ort/ort.wasm.min.mjs`);
  ort.env.wasm.numThreads = 1;
  const network = await ort.InferenceSession.create(file);
  const row = (values) => new ort.Tensor("int64", values, [1, values.length]);
  const run = async (ids) => (await network.run({
    input_ids: row(ids),
    attention_mask: row(ids.map(() => 1)),
    token_type_ids: row(ids.map(() => 0)),
  })).last_hidden_state.data;
  return [await (await get("tokenizer.json")).text(), run];
}"""


def load_network() -> tuple[Any, Callable[[list[int]], Any]]:
    """The tokenizer's file, and the network in onnxruntime-web. Both come from this site."""
    from pyodide.code import run_js
    from pyodide.ffi import JsException, to_js

    try:
        with progress_bar(MEGABYTES, "Loading the practice model, in MB") as advance:
            tokenizer, run = wait(run_js(LOAD)(os.environ["AGENTKIT_SITE_URL"], advance))
    except JsException as error:
        raise SetupError(
            f"Could not load the practice model ({error.message}). Check your connection to this "
            "site, and run the cell again."
        ) from None
    return json.loads(tokenizer), lambda ids: wait(run(to_js(ids))).to_py()


def prepare(request: Any) -> None:
    """Fit an HTTP request to the browser's `fetch`."""
    # A browser asks a server whether it allows each header, and Ollama does not allow all of these.
    for name in [name for name in request.headers if name.startswith("x-stainless-")]:
        del request.headers[name]
    if "anthropic-version" in request.headers:  # It is safe here: the key is the reader's own.
        request.headers["anthropic-dangerous-direct-browser-access"] = "true"
    # `fetch` counts the wait for a reply as connecting, which would get only a few seconds.
    limits = request.extensions["timeout"]
    limits["connect"] = limits["read"]


def why_unreachable(address: str) -> str:
    """What may have stopped a request. A browser does not tell a page which it was."""
    from js import location

    fix = (
        "Check the address, and that the server runs and allows this page (CORS). Ollama needs "
        f"OLLAMA_ORIGINS={location.origin} when it starts, and for a room OLLAMA_HOST=0.0.0.0 too."
    )
    if location.origin.startswith("https:") and address.startswith("http:"):
        fix += (
            " A browser may also bar an https page from an http server (mixed content): give the "
            "server an https address, or open the lessons over http."
        )
    return fix
