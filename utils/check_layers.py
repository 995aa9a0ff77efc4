"""Checks that the runtime keeps to its layers.

Usage: check_layers.py RUNTIME-FOLDER

A folder may include only itself, the folders before it, and lib/Blas. A vendor
may be named only in the folders of Device and in the table of backends.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

VENDORS = re.compile("cuda|cublas|cusolver|nvidia|opencl|clblast", re.I)

# Thunks have to tell whether the node has a GPU before the runtime is loaded,
# and so has the heap.
MAY_NAME_VENDORS = {"Device/Backends.h", "Thunk/Loader.cpp", "Heap/Cuda.cpp"}


def read_order(runtime: Path) -> list[str]:
    """The folders, lowest first. Those in CMake's loop make up the library."""
    script = (runtime / "CMakeLists.txt").read_text()
    loop = re.search(r"foreach\(layer ([^)]*)\)", script)
    if not loop:
        sys.exit(f"{runtime}/CMakeLists.txt does not list the layers")
    return ["Blas", "Thunk", "Small", "Heap", *loop[1].split(), "Machine"]


def find_faults(name: Path, line: str, order: list[str]) -> Iterator[str]:
    """What is wrong with one line of the runtime's file of this name."""
    layer = name.parts[0]
    included = re.match(r'\s*#\s*include\s*(?:"([^"]*)"|<(llvm/[^>]*)>)', line)
    if included:
        header = included[1] or included[2]
        allowed = order[: order.index(layer) + 1]
        if header.split("/")[0] not in allowed or ".." in header:
            yield f"{layer} may not include {header}"
    is_vendors = layer == "Device" and len(name.parts) > 2
    named = VENDORS.search(line.split("//")[0])
    if named and not is_vendors and name.as_posix() not in MAY_NAME_VENDORS:
        yield f"'{named[0]}' belongs in a vendor's folder of Device"


def check(runtime: Path) -> Iterator[str]:
    order = read_order(runtime)
    for path in sorted(runtime.glob("*/**/*")):
        name = path.relative_to(runtime)
        if path.suffix not in {".cpp", ".h", ".def", ".inc", ".S"}:
            continue
        if name.parts[0] not in order:
            yield (f"{path}: error: {name.parts[0]} is not a layer in "
                   "CMakeLists.txt")
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            for fault in find_faults(name, line, order):
                yield f"{path}:{number}: error: {fault}"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit("\n".join(check(Path(sys.argv[1]))) or 0)
