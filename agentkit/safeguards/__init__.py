"""What stands between a model and harm: approval, guardrails and hooks."""
