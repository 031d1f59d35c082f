"""Charts, plots and downloads, for the pages, the API and the admin panel alike."""
