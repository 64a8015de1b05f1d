"""What an analysis found, as plain data."""
