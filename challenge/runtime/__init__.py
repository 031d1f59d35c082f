"""The processes of an installation: web server, workers, sweeper, and what starts them."""
