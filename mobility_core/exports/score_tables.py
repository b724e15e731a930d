"""A table of scores for a paper, in Markdown or LaTeX."""

import re
from collections.abc import Callable

import pandas as pd

from mobility_core.evaluation.metrics import FLOW_LABELS, LABELS, LOWER_IS_BETTER

MAIN_SCORES = ["nll", "recall@1", "recall@5", "recall@10", "ndcg@10", "mrr", "new_place_recall@10"]
FLOW_SCORES = ["nll", *FLOW_LABELS]

# pandas' own escaping misses the last four of these.
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}


def main_scores(scores: pd.DataFrame) -> list[str]:
    """The columns to show. For counts of trips, they are the scores of the flows."""
    wanted = FLOW_SCORES if "cpc_without_stays" in scores else MAIN_SCORES
    return [score for score in wanted if score in scores]


def markdown(scores: pd.DataFrame, caption: str, command: str) -> str:
    """`scores` has a row per model, and may have each score's `_sd`. The best are in bold."""

    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&!])", r"\\\1", text)

    table = _formatted(scores, escape, bold="**%s**")
    head, *body = (f"| {' | '.join(row)} |" for row in [table.columns, *table.to_numpy()])
    rule = "|---|" + "--:|" * len(main_scores(scores))
    return "\n".join([head, rule, *body, "", escape(caption), "", f"    {command}", ""])


def latex(scores: pd.DataFrame, caption: str, command: str) -> str:
    """The same table as `markdown`. It needs the booktabs package."""

    def escape(text: str) -> str:
        return re.sub(r"[\\~^<>|±&%$#_{}]", lambda m: _LATEX.get(m[0], "\\" + m[0]), text)

    table = _formatted(scores, escape, bold=r"\textbf{%s}").style.hide()
    align = "l" + "r" * len(main_scores(scores))
    return f"% {command}\n" + table.to_latex(
        column_format=align, position_float="centering", hrules=True, caption=escape(caption)
    )


WRITERS = {".md": markdown, ".tex": latex}


def _formatted(scores: pd.DataFrame, escape: Callable[[str], str], bold: str) -> pd.DataFrame:
    """The text of each cell, under the headings of the table."""
    table = pd.DataFrame({"Model": scores.index.map(escape)}, scores.index)
    for score in main_scores(scores):
        values = scores[score].round(3)
        texts = values.map("{:.3f}".format)
        if f"{score}_sd" in scores:
            texts += scores[f"{score}_sd"].map(f" {escape('±')} {{:.3f}}".format)
        if "mean_length" not in score:  # A longer mean trip is neither better nor worse.
            best = values.min() if score in LOWER_IS_BETTER else values.max()
            texts = texts.mask(values == best, texts.map(lambda text: bold % text))
        table[LABELS[score]] = texts.mask(values.isna(), "-")
    return table
