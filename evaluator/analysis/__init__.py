"""What prepare, audit, explore and the baselines share, to study a table of events."""
