"""Prints scikit-learn's metrics for the predictions of `paveo gate eval` on stdin."""

import json
import sys

from sklearn import metrics

rows = [json.loads(line) for line in sys.stdin]
pair = [row["label"] for row in rows], [row["predicted"] for row in rows]
precision, recall, f1, support = metrics.precision_recall_fscore_support(
    *pair, zero_division=0
)
figures = {
    "/accuracy": metrics.accuracy_score(*pair),
    "/macro_f1": metrics.f1_score(*pair, average="macro"),
    "/weighted_f1": metrics.f1_score(*pair, average="weighted"),
}
for at, counts in enumerate(metrics.confusion_matrix(*pair)):
    figures[f"/labels/{at}/precision"] = precision[at]
    figures[f"/labels/{at}/recall"] = recall[at]
    figures[f"/labels/{at}/f1"] = f1[at]
    figures[f"/labels/{at}/support"] = support[at]
    figures |= {
        f"/confusion/{at}/{column}": count for column, count in enumerate(counts)
    }
print(json.dumps({pointer: float(figure) for pointer, figure in figures.items()}))
