"""What is done with labels: the audit, comparing conditions, and sorting panels."""
