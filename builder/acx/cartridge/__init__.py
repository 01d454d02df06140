"""Write cartridges from an author's folder, and install their skills."""
