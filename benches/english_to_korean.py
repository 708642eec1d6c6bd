"""Makes the search set `mdn-en-ko`: English sentences, each to find the start of its Korean page.

    python3 benches/english_to_korean.py MDN_EN MDN_KO OUTPUT_FOLDER

A question is the first sentence of the English page with the same path, without its code and macros.
The Korean pages keep theirs, so English words match in many pages that aren't the answer.
"""

import json
import random
import re
import sys
from pathlib import Path

PAGES = 600
PAGE_CHARACTERS = 1500


def title_and_body(page: Path) -> tuple[str, str]:
    _, front, body = page.read_text().split("---", 2)
    title = re.search(r"^title: *(.*)$", front, re.MULTILINE)
    return (title[1].strip("'\"") if title else "", body.strip())


def first_sentence(body: str) -> str | None:
    prose = re.sub(r"```.*?```|\{\{.*?\}\}|`[^`]*`|\]\([^)]*\)|[*_\[]", "", body, flags=re.DOTALL)
    lines = (" ".join(line.split()) for line in prose.splitlines())
    paragraph = next((line for line in lines if line[:1].isalpha()), "")
    sentence = re.split(r"(?<=\.) ", paragraph)[0]
    return sentence if 8 <= len(sentence.split()) <= 50 else None


def main(english: Path, korean: Path, output: Path) -> None:
    pairs: dict[str, tuple[str, str, str]] = {}
    for page in sorted(korean.rglob("index.md")):
        path = page.relative_to(korean)
        if not (english / path).is_file():
            continue
        title, body = title_and_body(page)
        question, start = first_sentence(title_and_body(english / path)[1]), body[:PAGE_CHARACTERS]
        if question and len(re.findall("[가-힣]", start)) >= 100:
            pairs[question] = (path.parent.as_posix(), title, start)
    chosen = list(enumerate(random.Random(1).sample(sorted(pairs), PAGES)))
    corpus = (json.dumps(dict(zip(("id", "title", "text"), pairs[question]))) for _, question in chosen)
    queries = (json.dumps({"id": f"q{number}", "text": question}) for number, question in chosen)
    grades = (f"q{number}\t{pairs[question][0]}\t1" for number, question in chosen)
    output.mkdir(parents=True, exist_ok=True)
    for name, lines in [("corpus.jsonl", corpus), ("queries.jsonl", queries), ("qrels.tsv", grades)]:
        (output / name).write_text("".join(line + "\n" for line in lines))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
