"""A registry folder: scan it, admit each artifact, link them into a catalog, and index it."""
