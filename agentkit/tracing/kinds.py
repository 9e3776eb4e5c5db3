"""What a span can stand for, and how it can end."""

from typing import Literal

Kind = Literal["agent", "pattern", "function", "model", "tool", "handoff", "guardrail", "summary"]
Status = Literal["running", "ok", "failed", "pending", "denied", "skipped", "interrupted"]
