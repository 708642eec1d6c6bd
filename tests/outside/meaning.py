"""The published model: its vectors against the reference implementation's, and searches across languages.

    python3 tests/outside/meaning.py GALPI CACHE_FOLDER

The model is downloaded into CACHE_FOLDER once. meaning_vectors.json holds what PyTorch and
transformers give in f32 for each text: the first token's vector, at length 1,000.
"""

import json
import math
import os
import shutil
import sqlite3
import struct
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

NOTES = {
    "delivery": ("Delivery is free from 30,000 won", "Smaller orders pay a fee of 3,000 won."),
    "backups": ("Backups run every night", "The database is copied to another region at 2 a.m."),
    "allergy": ("견과류 알레르기 표시", "호두나 땅콩이 든 빵에는 반드시 경고 문구를 붙인다."),
    "oven": ("Preheat the oven", "Sourdough needs 250 degrees and steam for the first ten minutes."),
}
QUESTIONS = {
    "배송비는 얼마부터 무료인가요?": "delivery",
    "데이터는 언제 백업되나요?": "backups",
    "which breads need a warning about nuts?": "allergy",
    "how hot should it be for baking bread?": "oven",
}


class Workspace:
    def __init__(self, galpi: Path, cache: Path, root: Path) -> None:
        self.program, self.root = galpi, root
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(root), "XDG_CACHE_HOME": str(cache)}
        (root / "notes").mkdir()
        (root / "galpi.toml").touch()

    def run(self, *arguments: str) -> Any:
        command = [self.program, "--json", *arguments]
        return json.loads(subprocess.check_output(command, cwd=self.root, env=self.environment))

    def write(self, name: str, title: str, body: str) -> None:
        (self.root / f"notes/{name}.md").write_text(f"---\ntitle: {json.dumps(title, ensure_ascii=False)}\n---\n{body}\n")


def latest_vector(model_folder: Path) -> tuple[int, ...]:
    with closing(sqlite3.connect(model_folder / "vectors.sqlite")) as cache:
        (stored,) = cache.execute("SELECT vector FROM vectors ORDER BY rowid DESC").fetchone()
    return struct.unpack(f"4x{len(stored) - 4}b", stored)


def main(galpi: Path, cache: Path) -> None:
    # The download needs the machine's proxy and certificates.
    subprocess.run([galpi, "setup", "meaning"], env=os.environ | {"XDG_CACHE_HOME": str(cache)}, check=True)
    model_folder = cache / "galpi/meaning"
    for file in model_folder.glob("vectors.sqlite*"):
        file.unlink()
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(galpi, cache, Path(folder))
        references = json.loads(Path(__file__).with_name("meaning_vectors.json").read_text())
        for text, reference in references.items():
            workspace.write("text", text, "")
            assert workspace.run("sync")["embedded"] == 1, text
            vector = latest_vector(model_folder)
            product = sum(a * b for a, b in zip(vector, reference, strict=True))
            cosine = product / math.hypot(*vector) / math.hypot(*reference)
            assert cosine >= 0.99, (text, cosine)

        shutil.rmtree(workspace.root / "notes")
        (workspace.root / "notes").mkdir()
        for name, (title, body) in NOTES.items():
            workspace.write(name, title, body)
        for question, name in QUESTIONS.items():
            hits = workspace.run("search", question)["hits"]
            assert hits and hits[0]["path"] == f"notes/{name}.md", (question, hits)
        for question in ["quantum chromodynamics", "조선 시대의 과거 제도"]:
            assert workspace.run("search", question)["hits"] == [], question
        similar = workspace.run("note", "add", "3만 원 이상 주문하면 배송비가 무료다")["similar"]
        assert [note["path"] for note in similar] == ["notes/delivery.md"], similar
    print(f"ok: {len(references)} vectors, {len(QUESTIONS)} questions")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
