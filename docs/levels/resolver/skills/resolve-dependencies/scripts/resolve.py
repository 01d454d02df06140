"""Write a lock that satisfies an index: `resolve.py INDEX LOCK`. It prefers newer versions."""

import json
import sys


def allows(requirements, name, version):
    lowest, highest = requirements.get(name, (version, version))
    return lowest <= version <= highest


def resolve(candidates):
    """Backtracks, and always decides the package that has the fewest versions left."""
    if not candidates:
        return {}
    name = min(candidates, key=lambda each: len(candidates[each]))
    for version, requirements in sorted(candidates[name].items(), reverse=True):
        rest = {
            other: {
                number: theirs
                for number, theirs in versions.items()
                if allows(requirements, other, number) and allows(theirs, name, version)
            }
            for other, versions in candidates.items()
            if other != name
        }
        if (lock := resolve(rest)) is not None:
            return {name: version} | lock
    return None


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        index = json.load(file)
    lock = resolve(
        {name: {int(each): versions[each] for each in versions} for name, versions in index.items()}
    )
    if lock is None:
        sys.exit("No choice of versions satisfies every requirement.")
    with open(sys.argv[2], "w") as file:
        json.dump(lock, file)
