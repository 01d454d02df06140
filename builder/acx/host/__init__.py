"""Run a workflow with real agents."""
