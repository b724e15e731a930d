import numpy as np
import pandas as pd

from mobility_core.exports.score_tables import latex, markdown

SCORES = pd.DataFrame({"nll": [1.0, 2.0], "mrr": [np.nan, 0.5]}, ["a_b|<c>", r"50%&\{x}"])


def test_a_models_name_stays_text_and_the_best_score_is_bold():
    assert markdown(SCORES, "", "").splitlines()[2:4] == [
        r"| a\_b\|\<c\> | **1.000** | - |",
        r"| 50%\&\\{x} | 2.000 | **0.500** |",
    ]
    assert latex(SCORES, "5% of #1", "").splitlines()[3:10] == [
        r"\caption{5\% of \#1}",
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"Model & NLL & MRR \\",
        r"\midrule",
        r"a\_b\textbar{}\textless{}c\textgreater{} & \textbf{1.000} & - \\",
        r"50\%\&\textbackslash{}\{x\} & 2.000 & \textbf{0.500} \\",
    ]
