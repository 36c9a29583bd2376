"""Prints one run's JSON through Salt's own outputter, in each state_output mode. Usage: render.py CONFIG STEM..."""
import json
import sys

import salt.config
import salt.output

MODES = ["full", "terse", "mixed", "changes", "filter"]
VARIANTS = {
    **{mode: {"state_output": mode} for mode in MODES},
    **{f"{mode}_id": {"state_output": f"{mode}_id"} for mode in MODES},
    "full-colour": {"color": True},
    "mixed-colour": {"color": True, "state_output": "mixed"},
    "tabular": {"state_output": "terse", "state_tabular": True},
    "not-verbose": {"state_verbose": False},
    "no-profile": {"state_output": "mixed", "state_output_profile": False, "state_output_pct": True},
}

master = salt.config.master_config(sys.argv[1])
for stem in sys.argv[2:]:
    texts = {}
    for name, settings in VARIANTS.items():
        with open(f"{stem}.json", encoding="utf-8") as file:
            data = json.load(file)
        opts = {**master, "color": False, "state_output_terse": "True", **settings}
        opts["force_color"] = opts["color"]
        texts[name] = salt.output.out_format(data, "highstate", opts) + "\n"
    with open(f"{stem}.modes.json", "w", encoding="utf-8") as file:
        json.dump(texts, file, indent=1)
