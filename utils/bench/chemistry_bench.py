"""The whole-run gain of accel run --accel-small-gemm, for PySCF and NWChem.

Usage: chemistry_bench.py BUILD_DIR WORK_DIR [openblas|mkl]...

Both are conda-forge's, and compute the CCSD(T) energy of a water dimer on one
thread. Runs with and without accel take turns.
"""

import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 5
ATOMS = """O -1.551 -0.115 0
H -1.934 0.763 0
H -0.600 0.041 0
O 1.351 0.111 0
H 1.680 -0.374 -0.759
H 1.680 -0.374 0.759"""
PYSCF = f"""from pyscf import cc, gto
dimer = gto.M(atom={ATOMS!r}, basis="aug-cc-pvdz", verbose=0)
solver = cc.CCSD(dimer.RHF().run()).run()
print("Total CCSD(T) energy:", solver.e_tot + solver.ccsd_t())
"""
NWCHEM = f"""geometry noautosym
{ATOMS}
end
basis spherical
* library cc-pvdz
end
task ccsd(t) energy
"""


def run(command: list[str], prefix: Path) -> tuple[float, float]:
    """The seconds, and the energy."""
    start = time.perf_counter()
    output = subprocess.check_output(command, text=True, env={
        "PATH": f"{prefix}/bin:/usr/bin:/bin", "OMP_NUM_THREADS": "1",
        "HOME": os.getcwd(), "OMPI_MCA_btl": "self",
        "NWCHEM_BASIS_LIBRARY": f"{prefix}/share/nwchem/libraries/"})
    seconds = time.perf_counter() - start
    energies = re.findall(r"Total CCSD\(T\) energy: *(\S+)", output)
    return seconds, float(energies[-1])


def compare(name: str, command: list[str], build: Path, prefix: Path) -> None:
    with_accel = [f"{build}/bin/accel", "run", "--accel-small-gemm", *command]
    plain, gains = [], []
    for _ in range(ROUNDS):
        before, expected = run(command, prefix)
        after, energy = run(with_accel, prefix)
        if abs(energy - expected) > 1e-7:
            sys.exit(f"{name} gives {energy} with accel, not {expected}")
        plain.append(before)
        gains.append(before / after)
    print(f"{name:20} {statistics.median(plain):8.1f}"
          f" {statistics.median(gains):7.2f}"
          f" {min(gains):6.2f} {max(gains):6.2f}", flush=True)


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    os.chdir(sys.argv[2])
    Path("dimer.nw").write_text(NWCHEM, encoding="utf-8")
    print(f"\nMeasured: the median of {ROUNDS} rounds\n"
          f"{'':20} {'plain, s':>8} {'gain':>7} {'least':>6} {'most':>6}")
    for blas in sys.argv[3:] or ["openblas", "mkl"]:
        prefix = build / f"chemistry-{blas}"
        if not prefix.exists():
            subprocess.run(
                ["micromamba", "create", "-q", "-y", "-p", prefix, "-c",
                 "conda-forge", "pyscf", "nwchem", f"libblas=*=*{blas}"],
                check=True)
        compare(f"PySCF, {blas}", ["python", "-c", PYSCF], build, prefix)
        compare(f"NWChem, {blas}", ["nwchem", "dimer.nw"], build, prefix)


if __name__ == "__main__":
    main()
