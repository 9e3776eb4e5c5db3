"""Scripted agents, and HTML as a reader would see it."""

import html
import re

from agentkit import Agent, ScriptedModel

PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)
PDF = b"%PDF-1.4\n"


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
