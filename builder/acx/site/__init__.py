"""The static Exchange: pages, downloads and data files built from a catalog."""
