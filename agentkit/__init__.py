"""A small package for multi-agent systems, written to be read."""
