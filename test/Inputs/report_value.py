"""Asserts a Python expression about JSON files.

Usage: report_value.py EXPRESSION [FILE...]

In it, r is report.json, and f is the list of the other files.
"""

import json
import os
import sys


def load(path):
    with open(path, encoding="utf-8") as file:
        return json.load(file)


names = {"r": load("report.json") if os.path.exists("report.json") else None,
         "f": [load(path) for path in sys.argv[2:]]}
if not eval(sys.argv[1], names):
    sys.exit(f"false for {str(names['r'])[:2000]}")
