"""Cartridges in OCI registries (SPEC 11)."""
