"""The child processes that one report needs, started early so that they load while the table is mined."""

from collections.abc import Callable, Collection
from contextlib import ExitStack

from rulemine.render import graphviz_process
from rulemine.render.pdf import Printer
from rulemine.render.processes import Child

_DRAWN_FORMATS = {"html", "pdf", "svg", "dot"}


class Press(ExitStack):
    """Good for one report. Each process is None unless the formats need it.

    `meanwhile` is called while the PDF is being laid out, when this process has time to spare.
    """

    def __init__(self, formats: Collection[str], meanwhile: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self.meanwhile = meanwhile
        self.printer = self.enter_context(Printer()) if "pdf" in formats else None
        self.graphviz = self.enter_context(start_graphviz()) if _DRAWN_FORMATS & set(formats) else None


def start_graphviz() -> Child:
    return Child(graphviz_process, "Graphviz")
