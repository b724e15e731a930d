"""A table of scores for a paper, in Markdown or LaTeX."""

import re
from collections.abc import Callable

import pandas as pd

from mobility_core.evaluation.metrics import LOWER_IS_BETTER

HEADINGS = {
    "nll": "NLL",
    "recall@1": "Recall@1",
    "recall@5": "Recall@5",
    "recall@10": "Recall@10",
    "ndcg@10": "NDCG@10",
    "mrr": "MRR",
    "new_place_recall@10": "Recall@10 among new places",
}
FLOW_HEADINGS = {
    "nll": "NLL",
    "cpc": "CPC",
    "cpc_without_stays": "CPC without stays",
    "length_overlap": "Overlap of trip lengths",
    "mean_length": "Mean length",
    "observed_mean_length": "Observed",
}
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}


def headings(scores: pd.DataFrame) -> dict[str, str]:
    """The scores worth showing, with their titles: a planner's, where there are such."""
    titles = FLOW_HEADINGS if "cpc_without_stays" in scores else HEADINGS
    return {score: title for score, title in titles.items() if score in scores}


def markdown(scores: pd.DataFrame, caption: str, command: str) -> str:
    """`scores` has a row per model, and may have each score's `_sd`. The best are bold."""

    def text(words: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&!])", r"\\\1", words)

    head, *body = (f"| {' | '.join(row)} |" for row in _cells(scores, text, "**{}**".format))
    rule = "|---|" + "--:|" * len(headings(scores))
    return "\n".join([head, rule, *body, "", text(caption), "", f"    {command}", ""])


def latex(scores: pd.DataFrame, caption: str, command: str) -> str:
    """As `markdown`. It needs the booktabs package."""

    def text(words: str) -> str:
        return re.sub(r"[\\~^<>|±&%$#_{}]", lambda m: _LATEX.get(m[0], "\\" + m[0]), words)

    head, *body = (
        " & ".join(row) + r" \\" for row in _cells(scores, text, r"\textbf{{{}}}".format)
    )
    lines = [f"% {command}", r"\begin{table}", r"\centering", rf"\caption{{{text(caption)}}}"]
    lines += [
        rf"\begin{{tabular}}{{l{'r' * len(headings(scores))}}}",
        r"\toprule",
        head,
        r"\midrule",
    ]
    return "\n".join([*lines, *body, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


WRITERS = {".md": markdown, ".tex": latex}


def _cells(
    scores: pd.DataFrame, text: Callable[[str], str], bold: Callable[[str], str]
) -> list[list[str]]:
    def cell(model: str, metric: str) -> str:
        values = scores[metric].round(3)
        if pd.isna(values[model]):
            return "-"
        spread = f" ± {scores[f'{metric}_sd'][model]:.3f}" if f"{metric}_sd" in scores else ""
        best = values.min() if metric in LOWER_IS_BETTER else values.max()
        shown = text(f"{values[model]:.3f}{spread}")
        return bold(shown) if values[model] == best and "mean_length" not in metric else shown

    titles = headings(scores)
    rows = [[text(model), *(cell(model, metric) for metric in titles)] for model in scores.index]
    return [["Model", *titles.values()], *rows]
