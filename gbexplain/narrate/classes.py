"""Classes that are voted for, as a page writes them."""

from collections.abc import Sequence

SIGNS = ("−1", "+1")


def class_label(names: Sequence[str] | None, k: int, with_name: bool = True) -> str:
    """Two classes go by their signs, and by their names too if those are different."""
    classes = tuple(names or ())
    if len(classes) > 2:
        return classes[k]
    return f"{SIGNS[k]} ({classes[k]})" if with_name and classes != ("-1", "1") else SIGNS[k]
