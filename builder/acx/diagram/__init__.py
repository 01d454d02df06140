"""Diagrams of valid workflows and Agent Graphs, as SVG. As pure as the core, so a browser can run it."""
