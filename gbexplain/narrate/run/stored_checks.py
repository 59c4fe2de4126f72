"""Where a run follows a saved model: its stored figures beside those worked out from the table."""

from typing import TYPE_CHECKING, cast

from gbexplain.document import Paragraph
from gbexplain.narrate.page import Blocks, Page
from gbexplain.steps.run import key_of
from gbexplain.trace import Trace
from gbexplain.trace.nodes import Node, Tree

if TYPE_CHECKING:
    from gbexplain.libraries.replay import Replay


def as_replay(trace: Trace) -> "Replay | None":
    """Asking `isinstance` would load the code for saved models, which most runs do without."""
    return cast("Replay", trace) if getattr(trace, "saved", None) else None


def misfit_of(trace: Trace) -> str | None:
    """What to say if the table does not give a saved model's numbers."""
    replay = as_replay(trace)
    if not replay or not replay.mismatches:
        return None
    from gbexplain.narrate.models.saved import fit_of_replay

    return fit_of_replay(replay).text


def departs(page: Page, node: Node) -> bool:
    """Whether the gain that a saved model stores for a node is not the one worked out here."""
    replay = as_replay(page.trace)
    if not replay or not node.stored or node.stored.gain is None:
        return False
    if replay.saved.forest.odd.any():
        return bool(abs(node.stored.gain - node.grown.gain) > 1e-3 * abs(node.stored.gain))
    place = node.tree.iteration, node.tree.index
    return any((m.place, m.path, m.what) == (place, node.path, "gain") for m in replay.mismatches)


def warn_of_mismatch(page: Page, tree: Tree) -> Blocks:
    replay = as_replay(page.trace)
    if replay and any(m.place == (tree.iteration, tree.index) for m in replay.mismatches):
        if page.first("mismatch") and not page.introduces_model:
            yield Paragraph(misfit_of(replay) or "", "warning")
        else:
            yield Paragraph(
                "The sums and gains worked out here are this table's. "
                "They differ from the model's own, which its drawn tree shows.",
                "warning",
            )


def stored_size(page: Page) -> str:
    """What comes before a saved node's H. It is no cover where the library's covers count rows."""
    return "H = " if page.trace.model.identity.library.cover == "rows" else "cover "


def confirm(page: Page, node: Node) -> Blocks:
    replay = as_replay(page.trace)
    if replay and node.stored:
        differs = departs(page, node) or any(
            (m.place, m.path) == ((node.tree.iteration, node.tree.index), node.path)
            for m in replay.mismatches
        )
        gain, cover = (
            page.figures.of(page.steps.stored(key_of(node)._replace(field=name)))
            for name in ("gain", "cover")
        )
        ending = f" for this node, which this table {'does not give' if differs else 'confirms'}."
        yield Paragraph(
            ("The model stores gain ", gain, " and ", stored_size(page), cover, ending),
            "warning" if differs else "aside",
        )
