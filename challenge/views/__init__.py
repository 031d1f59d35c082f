"""The pages. A view reads through selectors, writes through services and decides nothing."""
