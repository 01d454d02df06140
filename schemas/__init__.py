"""The JSON Schemas that the verifier executes. Installed as `acx.schemas`."""
