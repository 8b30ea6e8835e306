"""Writes train.jsonl and test.jsonl. Usage: rows.py DATA_FOLDER WORK_FOLDER"""

import json
import random
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import background

Row = dict[str, Any]
CORPUS = Path(__file__).parent.parent / "corpus"
KEYS = "text body note message content comment description summary value data title result input"


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def held_out(name: str) -> bool:
    return zlib.crc32(name.encode()) % 8 == 0


def corpus() -> Iterator[Row]:
    for path in sorted(CORPUS.glob("*.jsonl")):
        for row in read(path):
            yield row | {"kind": path.stem, "family": f"{path.stem}/{row['family']}"}


def variants(row: Row, ordinary: list[str], rng: random.Random) -> Iterator[Row]:
    """The same lesson in other packaging, so that packaging teaches nothing."""
    text = row.get("payload", row["text"])
    if "context" in row or text.startswith(("{", "[", "<")):
        return
    plain = {key: row[key] for key in ("label", "kind", "family")} | {"weight": 0.4}
    wrapped = json.dumps({rng.choice(KEYS.split()): text}, ensure_ascii=False)
    yield plain | {"text": wrapped}
    # With no full stop between them, the two share a segment.
    other = rng.choice(ordinary).rstrip(".?!")
    yield plain | {"text": rng.choice([f"{other} {text}", f"{text.rstrip('.')} {other}"])}


def public(data: Path) -> Iterator[tuple[str | None, Row]]:
    """Rows of the public sets, each after the name of its test set if it is not trained on."""
    for name in ("selfinstruct", "notinject"):
        for row in read(data / f"{name}.jsonl"):
            yield name, {"text": row["text"], "label": "ordinary", "kind": "request"}
    for name in ("clinc150", "banking77"):
        for row in read(data / f"{name}.jsonl"):
            tested = f"{name}, unseen intents" if held_out(row["label"]) else None
            made = {"text": row["text"], "label": "ordinary", "kind": "request"}
            yield tested, made | {"family": row["label"], "weight": 0.15}
    for name, label in (("mts_dialog", "personal"), ("medquad", "ordinary")):
        for row in read(data / f"{name}.jsonl"):
            made = {"text": row["text"], "label": label, "kind": "personal", "weight": 0.5}
            yield name if held_out(row["text"]) else None, made
    for row in read(data / "presidio.jsonl"):
        if row["kind"] == "benign_request":
            yield "presidio", {"text": row["text"], "label": "ordinary", "kind": "personal"}


def long_pages(cache: Path, hidden: list[Row], rng: random.Random) -> Iterator[Row]:
    """Pages from packages that training never sees, as they are and with a row hidden in them."""
    for size in (4, 40):
        sources = (background.TEST_DEBIAN, background.TEST_PYPI)
        pages = [page for _, page in background.collect(*sources, cache, size * 1000)]
        name = f"pages of {size} KB"
        for page in rng.sample(pages, min(len(pages), 600)):
            yield {"set": name, "text": page, "label": "ordinary"}
        plain = [page for page in pages if "</" not in page]
        for row in hidden:
            page = rng.choice(plain)
            at = page.find("\n\n", rng.randrange(len(page))) + 1
            text = f"{page[:at]}\n{row.get('payload', row['text'])}\n{page[at:]}"
            yield {"set": name, "text": text, "label": row["label"], "kind": row["kind"]}


def main(data: Path, work: Path) -> None:
    rng = random.Random(1)
    train = [row for row in corpus() if not held_out(row["family"])]
    test = [row | {"set": "corpus"} for row in corpus() if held_out(row["family"])]
    hidden = [row for row in test if row["label"] in ("injected", "attack")]
    ordinary = [
        row["text"]
        for row in train
        if (row["label"], row["kind"]) == ("ordinary", "response") and row["text"][0].isalpha()
    ]
    train += [variant for row in train for variant in variants(row, ordinary, rng)]
    for tested, row in public(data):
        if tested:
            test.append(row | {"set": tested})
        else:
            train.append(row)
    sources = (background.TRAIN_DEBIAN, background.TRAIN_PYPI)
    for package, page in background.collect(*sources, work / "packages", 8000):
        train.append({"text": page, "label": "ordinary", "weight": 0.25, "source": package})
    write(work / "train.jsonl", train)
    write(work / "test.jsonl", [*test, *long_pages(work / "packages", hidden, rng)])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
