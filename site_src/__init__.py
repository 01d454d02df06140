"""Templates and assets of the static site. Installed as `acx.site_src`."""
