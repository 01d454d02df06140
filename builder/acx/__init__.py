"""ACX Exchange: verify, index and publish AI agents as signed files."""

__version__ = "0.1.0"
