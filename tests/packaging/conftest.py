import sys
from pathlib import Path

# `packaging` cannot be imported by that name, which is a library's.
sys.path.append(str(Path(__file__).parents[2] / "packaging"))
