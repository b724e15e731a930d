"""The messages that explain why a table, report or model is not shared in full."""

from mobility_core.dataset.flows import FEW

TABLE_RULE = (
    f"Figures that rest on {FEW} are left out. In the others, the two most frequent travellers "
    "count as the third or as typical ones, so they can differ from a plain count."
)


def model_refusal(everything: bool) -> str | None:
    """Why a fitted model's own file may not be handed out, or None if it may."""
    return None if everything else "A model holds every visited place, however few its visitors."
