"""Builds a runtime from which safeguards have been cut.

Usage: mutate.py BUILD OUT (SOURCE OLD NEW)...

Each SOURCE, a path within runtime, is compiled with NEW in the place of OLD.
The library is written to the folder OUT, and BUILD is not changed.
"""

import os
import re
import shlex
import subprocess
import sys

build, out, *edits = sys.argv[1:]
out = os.path.abspath(out)
os.makedirs(out)
commands = subprocess.check_output(
    ["ninja", "-C", build, "-t", "commands", "accel-rt"],
    text=True).splitlines()

objects = []
for name, old, new in zip(*[iter(edits)] * 3):
    words = shlex.split(
        next(c for c in commands if c.endswith(f"/runtime/{name}")))
    with open(words[-1], encoding="utf-8") as file:
        text = file.read()
    assert text.count(old) == 1, f"{name} does not have {old!r} just once"
    objects.append(f"{out}/{len(objects)}.o")
    compiler = [*words[:words.index("-MD")], "-O0", "-w", "-c", "-xc++"]
    subprocess.run([*compiler, "-", "-o", objects[-1]], cwd=build, check=True,
                   input=text.replace(old, new), text=True)

# An object takes the place of the archive's member that has the same symbols.
link = next(c for c in commands if "-soname,libaccel-rt.so.1" in c)
output = shlex.join(["-o", f"{out}/libaccel-rt.so.1", *objects])
subprocess.run(re.sub(r"-o \S+", lambda _: output, link),
               shell=True, cwd=build, check=True)
