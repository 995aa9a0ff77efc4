"""Runs a command and checks accel's report on it.

Usage: expect_calls.py COUNT... -- COMMAND...

    dgemm=2         two calls ran on the device
    dgemm:small=3   three stayed on the host, for that reason
    dgemm=some      at least one
    none            no call was caught
    others          calls that are not listed are allowed
    status=N        the command's exit status, if not 0

Right numbers prove nothing about where a call ran, so every test of offloading
goes through this. The report is left in report.json.
"""

import json
import os
import subprocess
import sys


def read_counts(path):
    counts = {}
    if not os.path.exists(path):
        return counts
    with open(path, encoding="utf-8") as file:
        report = json.load(file)
    for routine in report["routines"]:
        reasons = routine["host_reasons"]
        assert routine["host_calls"] == sum(reasons.values())
        if routine["device_calls"]:
            counts[routine["name"]] = routine["device_calls"]
        for reason, count in reasons.items():
            counts[f"{routine['name']}:{reason}"] = count
    return counts


def main():
    split = sys.argv.index("--")
    words, command = sys.argv[1:split], sys.argv[split + 1:]
    wanted = dict(w.split("=") for w in words if w not in ("none", "others"))
    status = int(wanted.pop("status", 0))
    assert wanted or "none" in words, "no count is asserted"

    path = os.path.abspath("report.json")
    if os.path.exists(path):
        os.remove(path)
    run = subprocess.run(command, env={**os.environ, "ACCEL_REPORT": path},
                         stderr=subprocess.PIPE, check=False)
    sys.stderr.buffer.write(run.stderr)
    if run.returncode != status:
        sys.exit(f"the status is {run.returncode}, not {status}")
    if b"cuda-sim:" in run.stderr:
        sys.exit("the simulator rejected a call")

    counts = read_counts(path)
    seen = {key: "some" if wanted.get(key) == "some" else str(count)
            for key, count in counts.items()
            if key in wanted or "others" not in words}
    if seen != wanted:
        sys.exit(f"expected {wanted}, but the report has {counts}")


if __name__ == "__main__":
    main()
