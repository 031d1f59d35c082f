"""The organisers' panel, at /admin/. It reads through selectors and writes through services."""
