"""The tabs, in the order of work."""
