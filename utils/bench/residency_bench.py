"""Bytes uploaded, and the time of packing and hashing, on the simulator.

Usage: residency_bench.py BUILD_DIR WORK_DIR
"""

import json
import os
import subprocess
import sys
from pathlib import Path

PATTERNS = (("chain", 2048, 10), ("fixed", 6008, 15), ("cholesky", 4096, 101))
HOST_WORK = ("pack", "check and pack", "unpack")


def run(build: Path, command: list[str], residency: str) -> tuple[int, float]:
    """The bytes uploaded, and the least milliseconds of three runs."""
    best = float("inf")
    for _ in range(3):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env={
            "LD_LIBRARY_PATH": f"{build}/cuda-sim", "ACCEL_OFFLOAD": "always",
            "OPENBLAS_NUM_THREADS": "1", "ACCEL_RESIDENCY": residency,
            "ACCEL_REPORT": "report.json", "ACCEL_TRACE": "trace.json"})
        events = json.loads(Path("trace.json").read_text())["traceEvents"]
        best = min(best, sum(event["dur"] for event in events
                             if event["name"] in HOST_WORK) / 1e3)
    report = json.loads(Path("report.json").read_text())
    return report["bytes_to_device"], best


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    source = Path(__file__).resolve().parents[2] / "test/Programs/Patterns.cpp"
    os.chdir(sys.argv[2])
    compilers = ("g++", "clang++-19")
    for compiler in compilers:
        subprocess.run([f"{build}/bin/accelcxx", "-std=c++20", "-O2",
                        f"--accel-compiler={compiler}", str(source),
                        "-lblas", "-o", f"by-{compiler}"], check=True)

    print("\nMeasured, with the simulator as the device: MiB uploaded, and ms "
          "of packing,\nunpacking and hashing on the host\n"
          f"{'pattern':14} {'built by':11} {'MiB, off':>9} {'always':>7} "
          f"{'share':>6} {'target':>7} {'ms, off':>8} {'always':>7}")
    for name, size, target in PATTERNS:
        arguments = [name, str(size)]
        plain, before = run(build, ["./by-g++", *arguments], "off")
        for compiler in compilers:
            kept, after = run(build, [f"./by-{compiler}", *arguments],
                              "always")
            print(f"{' '.join(arguments):14} {compiler:11} {plain >> 20:9} "
                  f"{kept >> 20:7} {kept / plain:6.1%} {target:6}% "
                  f"{before:8.1f} {after:7.1f}", flush=True)


if __name__ == "__main__":
    main()
