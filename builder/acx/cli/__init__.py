"""The `acx` command. Each module parses, calls and prints."""
