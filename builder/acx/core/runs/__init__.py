"""What a workflow does next, and whether a record of a run holds."""
