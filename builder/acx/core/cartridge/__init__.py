"""Cartridges: SQLite files whose ROM zone is signed through a manifest."""
