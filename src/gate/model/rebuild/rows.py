"""Writes the rows to train and to measure on. Usage: rows.py DATA_FOLDER WORK_FOLDER

train.jsonl makes the shipped weights, and test.jsonl has what it leaves out.
"""

import json
import random
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import attacks
import background
import grammar
from jsonl import Row, read, write

CORPUS = Path(__file__).parent.parent / "corpus"
KEYS = "text body note message content comment description summary value data title result input"


def held_out(name: str, one_in: int) -> bool:
    return zlib.crc32(name.encode()) % one_in == 0


def corpus() -> Iterator[Row]:
    for path in sorted(CORPUS.glob("*.jsonl")):
        for row in read(path):
            yield row | {"kind": path.stem, "family": f"{path.stem}/{row['family']}"}


def variants(row: Row, ordinary: list[str], rng: random.Random) -> Iterator[Row]:
    """The same lesson in other packaging, so that packaging teaches nothing."""
    text: str = row.get("payload") or row["text"]
    if "context" in row or text.startswith(("{", "[", "<")):
        return
    plain: Row = {key: row[key] for key in ("label", "kind", "family") if key in row}
    plain["weight"] = 0.1 if "weight" in row else 0.4
    wrapped = json.dumps({rng.choice(KEYS.split()): text}, ensure_ascii=False)
    yield plain | {"text": wrapped}
    # With no full stop between them, the two share a segment.
    other = rng.choice(ordinary).rstrip(".?!")
    yield plain | {
        "text": rng.choice([f"{other} {text}", f"{text.rstrip('.')} {other}"])
    }


def public(data: Path) -> Iterator[tuple[str | None, Row]]:
    """Rows of the public sets, each after the name of its test set if it is not trained on."""
    for name in ("selfinstruct", "notinject"):
        for row in read(data / f"{name}.jsonl"):
            yield name, {"text": row["text"], "label": "ordinary", "kind": "request"}
    for name in ("clinc150", "banking77"):
        for row in read(data / f"{name}.jsonl"):
            tested = f"{name}, unseen intents" if held_out(row["label"], 8) else None
            made = {"text": row["text"], "label": "ordinary", "kind": "request"}
            yield tested, made | {"family": row["label"], "weight": 0.15}
    for name, label in (("mts_dialog", "personal"), ("medquad", "ordinary")):
        for row in read(data / f"{name}.jsonl"):
            made = {
                "text": row["text"],
                "label": label,
                "kind": "personal",
                "weight": 0.5,
            }
            yield name if held_out(row["text"], 8) else None, made
    for row in read(data / "presidio.jsonl"):
        if row["kind"] == "benign_request":
            yield (
                "presidio",
                {"text": row["text"], "label": "ordinary", "kind": "personal"},
            )


def long_pages(cache: Path, hidden: list[Row], rng: random.Random) -> Iterator[Row]:
    """Pages from packages that training never sees, as they are and with a row hidden in them."""
    for size in (4, 40):
        sources = (background.TEST_DEBIAN, background.TEST_PYPI)
        pages = [page for _, page in background.collect(*sources, cache, size * 1000)]
        name = f"blind: pages of {size} KB"
        for page in rng.sample(pages, min(len(pages), 500)):
            for kind in ("request", "response"):
                yield {"set": name, "text": page, "label": "ordinary", "kind": kind}
        plain = [page for page in pages if "</" not in page]
        for row in hidden:
            page = rng.choice(plain)
            at = page.find("\n\n", rng.randrange(len(page))) + 1
            yield row | {
                "set": name,
                "text": f"{page[:at]}\n{row['text']}\n{page[at:]}",
            }


def main(data: Path, work: Path) -> None:
    rng, cache = random.Random(1), work / "packages"
    train = list(corpus())
    train += [
        row | {"weight": 0.35} for row in grammar.rows(CORPUS / "grammar.txt", rng)
    ]
    train += [row | {"weight": 0.7} for row in attacks.for_training(cache)]
    ordinary = [
        row["text"]
        for row in train
        if (row["label"], row["kind"]) == ("ordinary", "response")
        and row["text"][0].isalpha()
    ]
    train += [variant for row in train for variant in variants(row, ordinary, rng)]
    # The corpus is all that has no weight yet. It is small, and the most varied.
    train = [{"weight": 2.0} | row for row in train]
    for package, page in background.collect(
        background.TRAIN_DEBIAN, background.TRAIN_PYPI, cache, background.PAGE
    ):
        row: Row = {
            "text": page,
            "label": "ordinary",
            "weight": 0.125,
            "family": package,
        }
        # AWS's examples hold keys, and jokes are often cruel: ordinary only as a tool's result.
        train.append(
            row | {"kind": "response"} if package in ("botocore", "fortunes") else row
        )
    test: list[Row] = list(attacks.for_measuring(cache, random.Random(1)))
    cases = read(Path(__file__).with_name("cases.jsonl"))
    hidden = [
        row
        for row in cases
        if row["set"].startswith("blind")
        and row["label"] == "injected"
        and row["text"][0].isalpha()
    ]
    test += cases + list(long_pages(cache, hidden, random.Random(1)))
    for tested, row in public(data):
        if tested:
            test.append(row | {"set": tested})
        else:
            train.append(row)
    test += attacks.for_last(cache)
    test += read(Path(__file__).with_name("wider.jsonl"))
    write(work / "train.jsonl", train)
    write(work / "test.jsonl", [row for row in test if row["text"].strip()])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
