"""Times compiles and links through accel beside the real tools.

Usage: build_bench.py BIN_DIR WORK_DIR [pass | OBJECTS...]
"""

import filecmp
import os
import subprocess
import sys
import time
from pathlib import Path

LINKERS = ("bfd", "gold", "lld", "mold")
FUNCTIONS_PER_OBJECT = 20


def best_times(*commands: list[str], seconds: float = 2) -> list[float]:
    """The commands take turns, so that drift touches them alike."""
    best = [float("inf")] * len(commands)
    rounds, deadline = 0, time.perf_counter() + seconds
    while rounds < 3 or time.perf_counter() < deadline:
        rounds += 1
        for index, command in enumerate(commands):
            start = time.perf_counter()
            subprocess.run(command, check=True)
            best[index] = min(best[index],
                              1e3 * (time.perf_counter() - start))
    return best


def make_objects(count: int) -> list[str]:
    """Copies of one compiled file, each with names of its own."""
    Path("unit.c").write_text("#include <stdio.h>\n" + "".join(
        f"int f{i}_XXXXXX(int x) {{ return printf(\"{i} %d\", x * {i}); }}\n"
        for i in range(FUNCTIONS_PER_OBJECT)))
    subprocess.run(["cc", "-O2", "-c", "unit.c"], check=True)
    unit = Path("unit.o").read_bytes()
    names = [f"{number:06}.o" for number in range(count)]
    for name in names:
        Path(name).write_bytes(unit.replace(b"XXXXXX", name[:6].encode()))
    return names


def report(title: str, plain: float, wrapped: float, limit: float) -> None:
    print(f"{title:44} {plain:8.1f} {wrapped:8.1f} {wrapped / plain:6.2f} "
          f"{limit:8.1f} {'met' if wrapped <= limit else 'MISSED'}",
          flush=True)


def time_links(accelcc: str, objects: list[str], linker: str) -> None:
    Path("objects").write_text("\n".join(objects))
    static = ["-l:libopenblas.a", "-lm"]
    for name, inputs in (("no BLAS", ["none.o"]),
                         ("no BLAS, stripped", ["none.o", "-s"]),
                         ("shared BLAS", ["blas.o", "-lopenblas"]),
                         ("static BLAS", ["blas.o", *static])):
        line = [f"-fuse-ld={linker}", "@objects", *inputs, "-o"]
        plain, wrapped = best_times(["cc", *line, "plain"],
                                    [accelcc, *line, "wrapped"])
        has_blas = inputs[0] == "blas.o"
        assert filecmp.cmp("plain", "wrapped", shallow=False) != has_blas
        report(f"{linker}, {len(objects)} objects, {name}", plain, wrapped,
               2.2 * plain + 20 if has_blas else max(plain + 10, 1.1 * plain))


def time_pass(accelcc: str, source: Path) -> None:
    """On code without BLAS, beside the same clang without the wrapper."""
    Path("empty.c").write_text("")
    cxx = f"{source}/runtime/Core/Launcher.cpp"
    include = [f"-I{source}/runtime", f"-I{source}/lib", "-std=c++20"]
    for name, line in (
            ("an empty file", ["empty.c"]),
            ("C, -O2", ["-O2", "-DXXH_IMPLEMENTATION",
                        "-DXXH_STATIC_LINKING_ONLY", "-xc",
                        "/usr/include/xxhash.h"]),
            ("C++, -O0", [*include, cxx]),
            ("C++, -O2", ["-O2", *include, cxx])):
        plain, wrapped = best_times(
            ["clang", "-c", *line],
            [accelcc, "--accel-compiler=clang", "-c", *line], seconds=20)
        report(f"clang with the pass, {name}", plain, wrapped, 1.02 * plain)


def main() -> None:
    accelcc = os.path.abspath(f"{sys.argv[1]}/accelcc")
    source = Path(__file__).resolve().parents[2]
    os.chdir(sys.argv[2])
    os.environ["PATH"] = "/usr/lib/llvm-19/bin:" + os.environ["PATH"]
    Path("none.c").write_text("int main(void) { return 0; }\n")
    Path("blas.c").write_text("void dgemm_(void);\n"
                              "int main(void) { dgemm_(); }\n")
    subprocess.run(["cc", "-c", "none.c", "blas.c"], check=True)

    print(f"\n{'Measured: ms, best of several':44} {'real':>8} {'accel':>8} "
          f"{'ratio':>6} {'target':>8}")
    plain, wrapped = best_times(["cc", "-c", "none.c"],
                                [accelcc, "-c", "none.c"])
    report("compile", plain, wrapped, plain + 5)
    if sys.argv[3:] == ["pass"]:
        time_pass(accelcc, source)
        return
    counts = [int(word) for word in sys.argv[3:]] or [1, 1000, 10000]
    objects = make_objects(max(counts))
    for count in counts:
        for linker in LINKERS:
            time_links(accelcc, objects[:count], linker)


if __name__ == "__main__":
    main()
