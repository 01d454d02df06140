"""Exits with 0 only if answer/lock.json satisfies input/index.json."""

import json
import sys

with open("input/index.json") as index_file, open("answer/lock.json") as lock_file:
    index, lock = json.load(index_file), json.load(lock_file)

for name, versions in index.items():
    if type(lock.get(name)) is not int or str(lock[name]) not in versions:
        sys.exit(f"The lock has no version of {name} that exists.")
for name, versions in index.items():
    for other, (lowest, highest) in versions[str(lock[name])].items():
        if not lowest <= lock[other] <= highest:
            sys.exit(f"{name} {lock[name]} requires {other} from {lowest} to {highest}.")
