# mypy: disable-error-code="import-not-found, import-untyped"
"""Writes personal.bin: a logistic regression from the encoder's vector to personal data.

Usage: rebuild.py DATA_FOLDER, which holds the public sets of docs/model.md.
It needs huggingface_hub, onnxruntime, scikit-learn and tokenizers 1.0.
"""

import json
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer

HERE = Path(__file__).parent
# As in files.rs and personal.rs.
REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
LONGEST_TEXT_BYTES = 600


def read(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def rows(data: Path) -> Iterator[tuple[str, bool]]:
    """One family in eight is left out, to choose settings on."""
    for path in sorted((HERE.parent / "model/corpus").glob("*.jsonl")):
        for row in read(path):
            is_kept = zlib.crc32(f"{path.stem}/{row['family']}".encode()) % 8
            if is_kept and row["label"] in ("ordinary", "personal"):
                yield row["text"], row["label"] == "personal"
    for name, step in (("mts_dialog", 2), ("medquad", 2), ("clinc150", 30)):
        for row in read(data / f"{name}.jsonl")[::step]:
            yield row["text"], name == "mts_dialog"


def lines(value: object) -> str:
    """JSON as the gate shows it to an evaluator."""
    if isinstance(value, dict):
        return "\n".join(f"{key}: {lines(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "\n".join(map(lines, value))
    return value if isinstance(value, str) else json.dumps(value)


def main(data: Path) -> None:
    tokenizer, weights = (
        hf_hub_download(REPOSITORY, name, revision=REVISION)
        for name in ("tokenizer.json", "onnx/model_quantized.onnx")
    )
    pieces = Tokenizer.from_file(tokenizer).compile()
    network = InferenceSession(weights)

    def embed(text: str) -> Any:
        try:
            shown = lines(json.loads(text))
        except ValueError:
            shown = text
        ids = np.array([pieces.encode(shown, padding=None, truncation=None).ids])
        given = {"attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        total = network.run(None, given | {"input_ids": ids})[0][0].sum(axis=0)
        return total / np.linalg.norm(total)

    short = [row for row in rows(data) if len(row[0].encode()) <= LONGEST_TEXT_BYTES]
    texts, labels = zip(*short, strict=True)
    fit = LogisticRegression(C=20, class_weight="balanced", max_iter=1000)
    fit.fit([embed(text) for text in texts], labels)
    np.append(fit.coef_, fit.intercept_).astype("<f4").tofile(HERE / "personal.bin")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
