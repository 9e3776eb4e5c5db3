"""The made-up businesses behind the lessons' tools: data and plain functions.

They serve the course and change with it. The compatibility promise does not cover them, so copy
what you like from here instead of importing it into your own project.
"""
