"""Reading. Nothing here writes, and whatever a viewer may not see is left out here."""
