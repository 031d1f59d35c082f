"""Writing. Each rule of a competition is in one of these modules, and raises a RefusalError."""
