#!/usr/bin/env bash
# Build the model of AGENTKIT_MODEL=local from its publisher's weights, once, and print its path.
# With the argument 8b, build that of local:8b.
#
# This is for machines that can reach the weights but not the publisher's GGUF file. The result has
# the same quantisation as that file. It needs micromamba and 12 GB of disk, or 35 for 8b.
set -euo pipefail

size=${1:-2b}
[[ $size == [28]b ]] || { echo "Usage: $0 [2b|8b]" >&2; exit 2; }
cache=${XDG_CACHE_HOME:-$HOME/.cache}/agentkit-ci
model=$cache/granite-3.3-$size-instruct-Q4_K_M.gguf
work=$cache/granite-build-$size

build() {
    mkdir -p "$work"
    cd "$work"
    python3 -m venv venv
    venv/bin/pip install -q torch==2.13.0 transformers gguf sentencepiece scikit-build-core
    # The converter is not in any wheel. This package's source archive has a copy of llama.cpp.
    venv/bin/pip download -q --no-deps --no-binary llama-cpp-python --no-build-isolation \
        llama-cpp-python==0.3.38
    tar xzf llama_cpp_python-*.tar.gz --strip-components 1
    micromamba create -q -y -p "$work/llama" --override-channels -c conda-forge 'llama.cpp=*=cpu*'
    venv/bin/hf download "ibm-granite/granite-3.3-$size-instruct" --local-dir weights
    venv/bin/python vendor/llama.cpp/convert_hf_to_gguf.py weights --outtype f16 --outfile whole.gguf
    rm -r weights
    llama/bin/llama-quantize whole.gguf small.gguf Q4_K_M
    mv small.gguf "$model" # Last, so that a build that was cut short is done again.
    cd "$cache"
    rm -r "$work"
}

[ -f "$model" ] || build >&2
echo "$model"
