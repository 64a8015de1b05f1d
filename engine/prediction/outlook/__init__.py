"""One patient's outlook: a single calculation, and the sentences, tables and curve made from it."""
