"""Studio's page, modules, starters and pinned browser dependencies."""
