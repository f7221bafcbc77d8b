"""What a release shows to programs: names, arguments, flags, and the numbers of saved files.

Run with a release's own Python, this writes the records that later releases are held to.
"""

import inspect
import json
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import leftout

HERE = Path(__file__).parent


def signatures():
    """For each public function, class and method: the name, kind and default of each argument."""
    found = {}
    for name in leftout.__all__:
        thing = getattr(leftout, name)
        if inspect.isclass(thing) and issubclass(thing, Exception):
            found[name] = [[base.__name__, "base", ""] for base in thing.__mro__[1:]]
            continue
        # A result is made by the library alone.
        callables = {} if name in ("Result", "Fit") else {name: thing}
        for member, function in inspect.getmembers(thing, inspect.isfunction):
            if not member.startswith("_") and function.__module__.startswith("leftout"):
                callables[f"{name}.{member}"] = function
        for label, function in callables.items():
            found[label] = [
                [one.name, one.kind.name, repr(one.default)]
                for one in inspect.signature(function).parameters.values()
            ]
    return found


@cache
def flags(command):
    arguments = [sys.executable, "-m", "leftout", command, "--help"]
    text = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
    return sorted(set(re.findall(r"--[a-z][a-z-]+[a-z]", text)))


def views(result):
    """Every table of a result, under several options."""
    if hasattr(result, "curves"):
        tables = {"table": result.table(level=0.9), "curves": result.curves()}
        return _numbers(tables) | {"summary": repr(result)}
    first, second = result.table().term[:2]
    tables = {
        "table": result.table(),
        "bands": result.table(level=0.9, simultaneous=True, adjust="bh"),
        "plain": result.table(interval="plain", adjust="none"),
        "compare": result.compare(first, second, level=0.8),
        "ranks": result.ranks(),
    }
    if "subgroup" in tables["table"]:
        tables["subgroups"] = result.compare_subgroups()
    return _numbers(tables) | {"summary": result.summary()}


def _numbers(tables):
    return {name: table.select_dtypes("number").to_dict("list") for name, table in tables.items()}


if __name__ == "__main__":
    record = {
        "signatures": signatures(),
        "flags": {command: flags(command) for command in ("run", "show", "example")},
        "views": {
            path.name: views(leftout.load(path))
            for path in sorted(HERE.glob(f"{leftout.__version__}-*.leftout"))
        },
    }
    (HERE / f"{leftout.__version__}.json").write_text(json.dumps(record) + "\n")
