"""The configuration of every lit suite. docs/testing.md explains it."""

import ctypes
import os
import resource
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import lit.formats

config = globals()["config"]
lit_config = globals()["lit_config"]
build = config.build_dir
inputs = f"{config.source_dir}/test/Inputs"
libdir = "/usr/lib/x86_64-linux-gnu"
simulator = f"{build}/cuda-sim"

sys.dont_write_bytecode = True
sys.path.append(f"{config.source_dir}/test")
config.suffixes = [".test"]
config.test_format = import_module("strict_shell").StrictShell()
if config.name == "Unit":
    config.test_source_root = config.test_exec_root
    config.test_format = lit.formats.GoogleTest(".", "-tests")

path = os.pathsep.join([f"{build}/bin", f"{build}/test", config.llvm_tools,
                        "/usr/bin", "/bin", os.environ["PATH"]])
config.environment.update(
    PATH=path, LC_ALL="C", OPENBLAS_NUM_THREADS="1",
    POCL_CACHE_DIR=f"{build}/pocl-cache")
for name in ("LD_LIBRARY_PATH", "LIBRARY_PATH", "LD_PRELOAD"):
    config.environment.pop(name, None)
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

has_driver = os.path.exists("/dev/nvidiactl")
use_linker = f" -fuse-ld={config.linker}" if config.linker else ""
expect = f"{sys.executable} {inputs}/expect_calls.py"
config.substitutions += [
    ("%offload", f"%sim ACCEL_OFFLOAD=always {expect}"),
    ("%sim", f"env LD_LIBRARY_PATH={simulator}"),
    # A real card, if there is one, is hidden.
    ("%nogpu", "env CUDA_VISIBLE_DEVICES= ACCEL_BACKEND=cuda"),
    ("%absent", "no-device" if has_driver else "no-driver"),
    ("%opencl", "env ACCEL_BACKEND=opencl"),
    ("%mpirun", "mpirun --allow-run-as-root --oversubscribe --mca btl self,tcp"
                " --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo"
                " --mca mpi_yield_when_idle 1"),
    ("%expect", expect),
    ("%holds", f"{sys.executable} {inputs}/report_value.py"),
    ("%level3", "accel run level3-check %refblas %refblas"),
    ("%lapack", f"{sys.executable} -B {inputs}/expect_lapack.py"),
    ("%solve", "accel run lapack-check liblapack.so.3"),
    # The simulator, with offload forced, and OpenBLAS's LAPACK or Netlib's.
    ("%forced", f"env LD_LIBRARY_PATH={simulator} ACCEL_OFFLOAD=always"),
    ("%netlib", "env ACCEL_OFFLOAD=always LD_LIBRARY_PATH="
                f"{simulator}:{libdir}/lapack:{libdir}/blas"),
    ("%refblas", f"{libdir}/blas/libblas.so.3"),
    ("%reflibs", f"-L{libdir}/blas -L{libdir}/lapack -Wl,--disable-new-dtags"
                 f",-rpath,{libdir}/blas:{libdir}/lapack"),
    ("%libdir", libdir),
    ("%inputs", inputs),
    ("%program", f"{inputs}/main.c {inputs}/multiply.c"),
    ("%multiply", f"{inputs}/multiply.c"),
    ("%main", f"{inputs}/main.c"),
    ("%toyblas", f"{inputs}/toy-blas.c"),
    ("%cuda_include", config.cuda_include),
    ("%cc", f"accelcc -I{inputs}{use_linker}"),
    ("%cxx", f"accelcxx -I{inputs}{use_linker}"),
    ("%fc", f"accelfc{use_linker}"),
    ("%plaincc", f"cc -I{inputs}{use_linker}"),
    ("%linker", config.linker),
    ("%python", sys.executable),
    ("%root", config.source_dir),
    ("%build", build),
]


def has_io_uring() -> bool:
    """Whether the simulator can move memory through pinned pages."""
    setup, parameters = 425, ctypes.create_string_buffer(120)
    ring = ctypes.CDLL(None).syscall(setup, 1, parameters)
    if ring >= 0:
        os.close(ring)
    # Without privileges, the kernel counts the pages against this limit.
    locked = resource.getrlimit(resource.RLIMIT_MEMLOCK)[0]
    return ring >= 0 and os.path.exists("/usr/include/liburing.h") and (
        os.geteuid() == 0 or not 0 <= locked < 1 << 28)


features = {
    "io-uring": has_io_uring(),
    "simulator": os.path.exists(f"{simulator}/libcuda.so.1"),
    "cusolver": os.path.exists(f"{simulator}/libcusolver.so.12"),
    "avx512": " avx512vl" in Path("/proc/cpuinfo").read_text("utf-8"),
    "opencl": config.has_opencl,
    "no-gpu-driver": not has_driver,
    "root": os.geteuid() == 0,
    # A shallow clone or a source archive lacks the released commit.
    "release-history": config.name == "Extended" and subprocess.run(
        ["git", "-C", config.source_dir, "cat-file", "-e", "fb94fcc"],
        stderr=subprocess.DEVNULL, check=False).returncode == 0,
    config.linker: bool(config.linker),
}
for tool in ("micromamba", "bazel", "nvcc"):
    features[tool] = shutil.which(tool, path=path) is not None
config.available_features.update(k for k, v in features.items() if v)

if config.name != "Unit" and not features["simulator"]:
    lit_config.fatal("the tests need the CUDA simulator, which needs the CUDA "
                     "headers and a static OpenBLAS; see docs/install.md")
