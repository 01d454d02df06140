"""Level credentials: what makes a level proven (SPEC 10)."""
