"""The record of a run, and the ways in which it leaves the program."""
