# mypy: disable-error-code="import-not-found, import-untyped"
"""Writes vectors.txt, a short vector for each common word. Usage: vectors.py WORK_FOLDER

Two MiniLM encoders read each word alone. Their outputs are reduced to the directions that best
tell apart the words of train.jsonl, which must be there already.
"""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import TypeAlias

import numpy as np
from background import PAGE
from huggingface_hub import hf_hub_download
from jsonl import read
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer
from wordfreq import top_n_list

Floats: TypeAlias = NDArray[np.float32]
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LANGUAGES = ("es", "fr", "de", "pt", "it", "ru")
WIDTH = 96
WORDS = 41_000
HEADS = 12


def forward(weights: dict[str, Floats], ids: list[list[int]]) -> Floats:
    """BERT's mean output for token lists of one length. Too little to install PyTorch for."""

    def linear(x: Floats, name: str) -> Floats:
        out: Floats = x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]
        return out

    def norm(x: Floats, name: str) -> Floats:
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        out: Floats = x * weights[f"{name}.LayerNorm.weight"]
        out += weights[f"{name}.LayerNorm.bias"]
        return out

    count, length = len(ids), len(ids[0])
    x = weights["embeddings.word_embeddings.weight"][ids]
    x = x + weights["embeddings.position_embeddings.weight"][:length]
    x = x + weights["embeddings.token_type_embeddings.weight"][0]
    x = norm(x.reshape(count * length, -1), "embeddings")
    for at in range(sum(name.endswith("query.bias") for name in weights)):
        layer = f"encoder.layer.{at}"
        query, key, value = (
            linear(x, f"{layer}.attention.self.{part}")
            .reshape(count, length, HEADS, -1)
            .swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) / query.shape[3] ** 0.5
        attention = np.exp(scores - scores.max(3, keepdims=True))
        mixed = (attention / attention.sum(3, keepdims=True) @ value).swapaxes(1, 2)
        mixed = linear(mixed.reshape(x.shape), f"{layer}.attention.output.dense")
        x = norm(x + mixed, f"{layer}.attention.output")
        wide = linear(x, f"{layer}.intermediate.dense")
        wide = (
            0.5 * wide * (1 + np.tanh(0.79788456 * wide * (1 + 0.044715 * wide * wide)))
        )
        x = norm(x + linear(wide, f"{layer}.output.dense"), f"{layer}.output")
    mean: Floats = x.reshape(count, length, -1).mean(1)
    return mean


def embed(model: str, words: list[str]) -> Floats:
    weights = load_file(hf_hub_download(model, "model.safetensors"))
    tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json")).compile()
    ids = [tokenizer.encode(word, padding=None).ids for word in words]
    by_length = defaultdict(list)
    for at, tokens in enumerate(ids):
        by_length[len(tokens)].append(at)
    vectors = np.zeros((len(words), 384), np.float32)
    for places in by_length.values():
        for start in range(0, len(places), 128):
            batch = places[start : start + 128]
            vectors[batch] = forward(weights, [ids[at] for at in batch])
    vectors -= vectors.mean(0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def vocabulary(counts: Counter[str]) -> tuple[list[str], list[str]]:
    """English words, and those of other languages."""
    listed = [
        word for word in top_n_list("en", 150_000) if re.fullmatch("[a-z]+", word)
    ]
    common = set(listed[:32_000])

    def derived(word: str) -> bool:
        # The model falls back on the stem of a word that it lacks.
        stem = re.sub("(s|ed|ing|ly)$", "", word)
        return stem != word and len(stem) > 3 and stem in common

    english = listed[:6000] + [
        word
        for word in listed[6000:]
        if (word in common or counts[word]) and not derived(word)
    ]
    lists = [top_n_list(language, 4000) for language in LANGUAGES]
    ideographs = re.findall("[\u4e00-\u9fff]", "".join(top_n_list("zh", 2500)))
    known = common | set(english)
    met = sorted(
        counts.keys()
        & {word for code in LANGUAGES for word in top_n_list(code, 30_000)}
    )
    ranked = [
        *ideographs,
        *met,
        *(word for rank in zip(*lists, strict=False) for word in rank),
    ]
    foreign = [
        word for word in dict.fromkeys(ranked) if word.isalpha() and word not in known
    ]
    return english, foreign[: WORDS - len(english)]


def main(work: Path) -> None:
    rows = [row for row in read(work / "train.jsonl") if len(row["text"]) < PAGE]
    counts = Counter(
        word for row in rows for word in re.findall(r"[^\W\d_]+", row["text"].lower())
    )
    english, foreign = vocabulary(counts)
    shared = embed(MULTILINGUAL, english + foreign)
    ours, theirs = shared[: len(english)], shared[len(english) :]
    vectors = np.hstack([embed(ENGLISH, english), 0.7 * ours])
    weights = np.array([np.log1p(counts[word]) + 0.1 for word in english])
    vectors -= np.average(vectors, 0, weights)
    strengths, directions = np.linalg.eigh((vectors.T * weights) @ vectors)
    reduced = vectors @ directions[:, -WIDTH:] / strengths[-WIDTH:] ** 0.1
    # A foreign word goes where an English one with its multilingual embedding would.
    mapping = np.linalg.solve(ours.T @ ours + np.eye(384), ours.T @ reduced)
    with (work / "vectors.txt").open("w", encoding="utf-8") as out:
        for word, vector in zip(
            english + foreign, [*reduced, *(theirs @ mapping)], strict=True
        ):
            print(word, *(f"{number:.4f}" for number in vector), file=out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
