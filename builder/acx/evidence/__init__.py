"""What is true about an agent's work, which skill edits earned their place, and who the agent is."""
