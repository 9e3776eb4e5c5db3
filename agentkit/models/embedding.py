"""Text as vectors: two texts that mean much the same get vectors that point the same way."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from agentkit.errors import SetupError
from agentkit.models import browser
from agentkit.models.wordpiece import tokenize
from agentkit.system import threads
from agentkit.system.browser import IN_BROWSER
from agentkit.system.env import setting
from agentkit.system.origin import needs_extra

with needs_extra("practice"):
    import numpy as np
    from numpy.typing import NDArray

    if not IN_BROWSER:
        import huggingface_hub as hub
        import onnxruntime  # type: ignore[import-untyped]

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = ("tokenizer.json", "onnx/model.onnx")  # full precision: the same result on every CPU
WIDTH = 384
MAX_TOKENS = 256  # the most that the network was trained to read
MAX_CHARACTERS = 2000

_loading = threads.RLock()


def is_fetched() -> bool:
    """Whether there is nothing to download. Touches no network."""
    cached = (hub.try_to_load_from_cache(REPOSITORY, name) for name in FILES)
    return bool(setting("AGENTKIT_PRACTICE_DIR")) or all(isinstance(each, str) for each in cached)


def fetch() -> Path:
    """The folder that holds the model, downloaded first if it is not here yet."""
    if named := setting("AGENTKIT_PRACTICE_DIR"):
        if all(Path(named, name).expanduser().is_file() for name in FILES):
            return Path(named).expanduser()
        raise SetupError(
            f"AGENTKIT_PRACTICE_DIR is {named}, which does not hold {' and '.join(FILES)}. "
            f"Point it at a copy of {REPOSITORY}, or unset it to download one."
        )
    try:
        paths = [hub.hf_hub_download(REPOSITORY, n, local_files_only=is_fetched()) for n in FILES]
    except Exception as error:  # the hub, its HTTP client and the disk each have their own
        raise SetupError(
            f"Could not download the practice model (90 MB): {type(error).__name__}. Connect "
            "to the internet and run `python -m agentkit.models.practice`, or set "
            f"AGENTKIT_PRACTICE_DIR to a folder with a copy of {REPOSITORY}."
        ) from error
    return Path(paths[0]).parent


def embed(texts: Sequence[str]) -> NDArray[np.float32]:
    """One row of length 1 for each text, so the dot product of two rows is their cosine."""
    rows = [_vector(text[:MAX_CHARACTERS]) for text in texts]
    return np.array(rows, dtype=np.float32).reshape(len(rows), WIDTH)


def similarity(text: str, others: Sequence[str]) -> list[float]:
    """How near each of `others` is to `text`: about 0 if unrelated, 1 if the same."""
    return [round(float(cosine), 4) for cosine in embed(others) @ embed([text])[0]]


@lru_cache(maxsize=1)
def _load() -> tuple[dict[str, int], Callable[[list[int]], Any]]:
    """The vocabulary, and the network: a function from tokens to a vector for each."""
    tokenizer, network = browser.load_network() if IN_BROWSER else _load_network()
    return tokenizer["model"]["vocab"], network


def _load_network() -> tuple[Any, Callable[[list[int]], Any]]:
    folder = fetch()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # agents run side by side, each in a thread already
    options.log_severity_level = 3
    try:
        tokenizer = json.loads((folder / FILES[0]).read_bytes())
        network = onnxruntime.InferenceSession(
            str(folder / FILES[1]), options, providers=["CPUExecutionProvider"]
        )
    except Exception as error:  # onnxruntime has no narrower base class
        raise SetupError(
            f"The practice model in {folder} is damaged. Replace that folder with a good copy, "
            "or delete it and run `python -m agentkit.models.practice`."
        ) from error

    def run(tokens: list[int]) -> Any:
        ids = np.array([tokens], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        return network.run(None, inputs)[0]

    return tokenizer, run


@lru_cache(maxsize=8192)
def _vector(text: str) -> NDArray[np.float32]:
    # One text at a time: in a padded batch, its last digits would depend on its neighbours.
    with _loading:
        vocabulary, network = _load()
    text = text.encode(errors="replace").decode()  # half an emoji becomes "?"
    tokens = tokenize(text, vocabulary)[: MAX_TOKENS - 2]
    rows = network([vocabulary["[CLS]"], *tokens, vocabulary["[SEP]"]])
    mean = np.asarray(rows).reshape(-1, WIDTH).mean(axis=0)
    return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)
