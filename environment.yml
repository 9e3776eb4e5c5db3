# From this folder:  conda env create -f environment.yml && conda activate agentkit && agentkit lab
#
# Only Python comes from conda-forge, whose builds of the model SDKs are too old. The kit brings
# jupyterlab, ipywidgets, openai, anthropic, nbval and python-dotenv, pinned as for start.py.
name: agentkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - -c constraints.txt
      - -e .[lessons]
