"""Sets two threads of Salt's loader against each other."""

import os
import pathlib
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from salt.loader.lazy import LazyLoader

ANSWER = "def answer():\n    return 42\n"


def _is_freed(loader):
    name = loader["plain.answer"].__module__
    loader.clean_modules()
    return name not in sys.modules


def _is_freed_in_a_fork(loader):
    child = os.fork()
    if child == 0:
        try:
            os._exit(0 if _is_freed(loader) else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


def tidy_during_import():
    """After a run, have loaders tidy up while another thread imports. Returns what became of the modules."""
    __salt__["saltscope.orchestrate"]("ext.nothing")
    opts = dict(__opts__)
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as threads:
        gate_path = pathlib.Path(name, "gate")
        os.mkfifo(gate_path)
        sources = {
            "plain": ANSWER,
            "held": f"with open('{gate_path}') as gate:\n    gate.read(1)\n{ANSWER}",
            "broken": "raise RuntimeError('broken on purpose')\n",
        }
        # In search of a function that it lacks, a loader imports every file in its folder, so each has its own.
        for module, source in sources.items():
            pathlib.Path(name, module).mkdir()
            pathlib.Path(name, module, f"{module}.py").write_text(source)

        def loader(module="plain", kind="one"):
            return LazyLoader([os.path.join(name, module)], opts, tag=kind)

        imported = threads.submit(lambda: "held.answer" in loader("held"))
        with open(gate_path, "w") as gate:
            loader().clean_modules()
            found = {
                "other kinds freed": _is_freed(loader(kind="other")),
                "freed in a fork": _is_freed_in_a_fork(loader()),
            }
            gate.write("\n")
        found["imported"] = imported.result()
        found["freed after an import"] = _is_freed(loader())
        found["freed after a failed import"] = "broken.answer" not in loader("broken") and _is_freed(loader())
    return found
