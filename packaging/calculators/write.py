"""Write the built-in calculator files: `python packaging/calculators/write.py [FOLDER]`."""

import sys
from pathlib import Path

import oesophageal
import population
import predict_breast

from engine.prediction.calculator_file import SUFFIX, save_calculator
from engine.prediction.library import BUILT_IN_FOLDER

if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else BUILT_IN_FOLDER
    for module in (oesophageal, predict_breast, population):
        for calculator in module.calculators():
            save_calculator(calculator, folder / f"{calculator.name}{SUFFIX}")
