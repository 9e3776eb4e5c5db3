"""Under --live this folder is on PYTHONPATH, so kernels and their children all obey the cap."""

from nbcheck.cap import enforce

enforce()
