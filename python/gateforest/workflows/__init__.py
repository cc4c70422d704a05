"""One file for each thing that a user asks for. They know data only as a `Container`."""
