"""Scripted agents, and HTML as a reader would see it."""

import html
import re

from agentkit import Agent, ScriptedModel


def scripted(name, *replies, delay=0, **options):
    return Agent(name, model=ScriptedModel(replies, delay=delay), **options)


def lookup(order: str) -> str:
    """Find the charges on an order."""
    return f"Order {order} was charged twice."


def read(thing):
    """The words of something's HTML view, with a space between cells and lines."""
    page = re.sub(r"<style>.*?</style>", "", thing._repr_html_())
    page = re.sub(r"<(?:br|/p|/li|/td|/th|/div|/summary)>", " ", page)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def both(thing):
    """Its HTML view and its plain-text view."""
    return read(thing), repr(thing)
