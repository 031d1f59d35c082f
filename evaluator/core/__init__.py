"""The small parts that the rest builds on: an entry, a result, weights and column names."""
