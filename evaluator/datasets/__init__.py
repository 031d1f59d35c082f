"""Seeded generators of simulated events, and the demo challenges made from them."""
