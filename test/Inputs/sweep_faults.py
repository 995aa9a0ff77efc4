"""Fails each call into CUDA in turn, and checks that the result is right.

Usage: sweep_faults.py COMMAND..., which makes one BLAS call and checks it.
"""

import json
import os
import subprocess
import sys


def run(fail_at):
    environment = {**os.environ, "CUDA_SIM_FAIL_AT": str(fail_at),
                   "CUDA_SIM_SEED": str(fail_at), "ACCEL_OFFLOAD": "always",
                   "CUDA_SIM_STATISTICS": "sim.json",
                   "ACCEL_REPORT": "report.json"}
    result = subprocess.run(sys.argv[1:], env=environment, check=False,
                            capture_output=True, text=True)
    if result.returncode or "cuda-sim" in result.stderr:
        sys.exit(f"at call {fail_at}: {result.stdout}{result.stderr}")
    with open("report.json", encoding="utf-8") as file:
        return json.load(file), result.stderr


def main():
    clean, _ = run(0)
    assert clean["routines"][0]["device_calls"] == 1, clean
    with open("sim.json", encoding="utf-8") as file:
        calls = json.load(file)["calls"]

    stages = set()
    # The last two calls only leave the context, after the result is complete.
    for fail_at in range(1, calls - 1):
        report, stderr = run(fail_at)
        reasons = report["routines"][0]["host_reasons"]
        assert reasons == {"device-fault": 1}, (fail_at, report)
        assert stderr.count("\n") == 1, (fail_at, stderr)
        stages.add(report["bytes_from_device"])
    assert len(stages) > 3, "the run has too few commits to be a test"
    print(f"{calls - 2} faults survived")


if __name__ == "__main__":
    main()
