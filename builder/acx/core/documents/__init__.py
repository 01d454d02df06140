"""Workflows and Agent Graphs: JSON documents that carry their own signature."""
