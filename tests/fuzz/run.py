"""Fuzz one reader, guided by coverage: `make fuzz`, or `run.py READER SECONDS FOLDER`.

The folder keeps the corpus between runs, and any input that crashed, hung or took too much memory.
"""

import random
import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))
with atheris.instrument_imports(include=["acx"]):
    from support import fuzzing, fuzzing_evidence, fuzzing_levels, fuzzing_runs

READERS = fuzzing.READERS | fuzzing_evidence.READERS | fuzzing_levels.READERS | fuzzing_runs.READERS

if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(*READERS)
        sys.exit()
    name, seconds, folder = sys.argv[1:]
    reader, corpus = READERS[name], Path(folder, name)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(reader.samples()):
        (corpus / f"sample-{number}").write_bytes(sample)

    def mutate(data, limit, seed):
        chance = random.Random(seed)
        changed = atheris.Mutate(data, limit) if chance.random() < 0.15 else reader.mutate(data, chance)
        return changed[:limit]

    options = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=2000", "-max_len=100000"]
    atheris.Setup(
        [sys.argv[0], *options, f"-artifact_prefix={corpus}-", str(corpus)],
        reader.check,
        custom_mutator=mutate,
    )
    atheris.Fuzz()
