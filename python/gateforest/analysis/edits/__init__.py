"""Edits of the gates: `candidates` proposes them, `trial` scores them, and `search` keeps the best."""
