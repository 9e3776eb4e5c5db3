"""What every test shares: a clean environment, strict nbval, and a word on what was left out."""

pytest_plugins = ["pytester", "nbcheck.plugin", "suite", "live"]
