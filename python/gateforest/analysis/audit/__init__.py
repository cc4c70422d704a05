"""Looking for what the data holds and the hierarchy lacks."""
