"""How well predictions agree with what happened."""
