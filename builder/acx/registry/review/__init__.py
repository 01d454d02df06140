"""The gate: what a proposal changes in a registry, and whether it may. Start at `gate.py`."""
