"""galpi's embedding beside PyTorch's, in one run: speed, memory, and whether they agree.

    python benches/embedding.py MODEL_FOLDER MARKDOWN_FOLDER...

It needs torch and transformers, and `galpi setup meaning`. The texts are 200 tokens from the middle
of 100 files of each folder. EMBEDDING_BENCH may name the built `embedding` benchmark.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import TypedDict

import torch
from transformers import AutoModel, AutoTokenizer, PreTrainedTokenizerBase

TEXTS_PER_FOLDER = 100
TOKENS = 200
BATCH = 16
ROUNDS = 3


class Run(TypedDict):
    seconds: float
    peak_kilobytes: int | None
    tokens: list[list[int]]
    vectors: list[list[float]]


def passages(folder: Path, tokenizer: PreTrainedTokenizerBase) -> list[str]:
    files = sorted(file for file in folder.rglob("*.md") if file.stat().st_size > 3000)
    texts = []
    for file in random.Random(1).sample(files, min(TEXTS_PER_FOLDER, len(files))):
        whole = file.read_text()
        text = whole[len(whole) // 3 :][:1500].strip()
        ends = tokenizer(text, return_offsets_mapping=True, add_special_tokens=False)["offset_mapping"]
        texts.append(text[: ends[: TOKENS - 2][-1][1]].strip())
    return texts


def with_galpi(texts: list[str]) -> Run:
    built = os.environ.get("EMBEDDING_BENCH")
    command = [built] if built else ["cargo", "bench", "--quiet", "--bench", "embedding", "--"]
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "texts.json"), Path(folder, "vectors.json")
        given.write_text(json.dumps(texts))
        subprocess.run([*command, given, made], check=True)
        return json.loads(made.read_text())


def with_torch(model: torch.nn.Module, tokenizer: PreTrainedTokenizerBase, texts: list[str]) -> tuple[float, torch.Tensor]:
    start = time.perf_counter()
    with torch.inference_mode():
        batches = (tokenizer(texts[at : at + BATCH], padding=True, return_tensors="pt") for at in range(0, len(texts), BATCH))
        vectors = torch.cat([model(**batch).last_hidden_state[:, 0].float() for batch in batches])
    return time.perf_counter() - start, vectors


def main(model_folder: str, *folders: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(model_folder)
    texts = [text for folder in folders for text in passages(Path(folder), tokenizer)]
    expected = tokenizer(texts)["input_ids"]
    in_f32 = AutoModel.from_pretrained(model_folder, dtype=torch.float32).eval()
    in_bf16 = AutoModel.from_pretrained(model_folder, dtype=torch.bfloat16).eval()
    times: dict[str, list[float]] = {"galpi": [], "PyTorch, f32": [], "PyTorch, bf16": []}
    for _ in range(ROUNDS):
        ours = with_galpi(texts)
        seconds, reference = with_torch(in_f32, tokenizer, texts)
        times["galpi"].append(ours["seconds"])
        times["PyTorch, f32"].append(seconds)
        times["PyTorch, bf16"].append(with_torch(in_bf16, tokenizer, texts)[0])

    print("| | Tokens a second | galpi is |\n|---|--:|--:|")
    for name, all_seconds in times.items():
        best = min(all_seconds)
        print(f"| {name} | {sum(map(len, expected)) / best:,.0f} | {best / min(times['galpi']):.1f}× |")
    cosines = torch.nn.functional.cosine_similarity(torch.tensor(ours["vectors"]), reference)
    same = sum(got == wanted for got, wanted in zip(ours["tokens"], expected, strict=True))
    print(f"\nThe same tokens for {same} of {len(texts)} texts.")
    print(f"Cosine with PyTorch's f32: mean {cosines.mean():.4f}, least {cosines.min():.4f}.")
    if ours["peak_kilobytes"]:
        print(f"galpi's peak memory: {ours['peak_kilobytes'] / 1000:.0f} MB.")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
