"""How an object shows itself. This is the one place where the core reaches up to the views."""


class HasView:
    """Jupyter draws an object of a subclass when a cell ends with it."""

    def _repr_html_(self) -> str:
        from agentkit.views.show import to_html

        return to_html(self)

    def _as_text(self) -> str:
        from agentkit.views.show import to_text

        return to_text(self)
