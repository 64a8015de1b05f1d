import sys

from bundling.contents import UNUSED_MODULES, own_modules
from bundling.layout import ROOT
from bundling.processes import run


def test_every_module_loads_without_what_the_bundle_leaves_out():
    script = (
        f"import importlib, sys; sys.modules.update(dict.fromkeys({UNUSED_MODULES}));"
        f"print(len([importlib.import_module(name) for name in {own_modules()}]))"
    )
    assert int(run(sys.executable, "-c", script, cwd=ROOT)) == len(own_modules()) > 100
