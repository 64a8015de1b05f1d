"""The window and the command line. No statistics."""
