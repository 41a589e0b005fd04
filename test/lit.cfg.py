"""Which files are tests, and what their RUN lines may use."""

import os
import platform
import shutil
from pathlib import Path

import lit.formats

tests = Path(__file__).resolve().parent
build = Path(config.minmax_build)

config.name = "minmax"
config.test_format = lit.formats.ShTest()
config.test_source_root = str(tests)
config.suffixes = [".mlir", ".py", ".test"]
config.excludes = ["Inputs", "support", "lit.cfg.py"]

folders = [build / "bin", config.llvm_tools, Path(config.filecheck).parent, os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(map(str, folders))
config.environment["CC"] = config.c_compiler
config.environment["CXX"] = config.cxx_compiler
config.environment["LDFLAGS"] = config.link_flags
config.environment["CMAKE_GENERATOR"] = config.generator
config.environment["PYTHONPATH"] = str(tests)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# lit already fills the cores, so idle threads must not spin.
config.environment["OMP_WAIT_POLICY"] = "passive"
config.environment["OPENBLAS_NUM_THREADS"] = "1"

if shutil.which("qemu-aarch64") and shutil.which("aarch64-linux-gnu-gcc"):
    config.available_features.add("arm-emulator")
# The sanitizer's shadow memory is too much for the emulator.
if shutil.which("qemu-x86_64") and platform.machine() == "x86_64" and not config.sanitized:
    config.available_features.add("x86-emulator")
if shutil.which("clang", path=config.environment["PATH"]):
    config.available_features.add("clang")
if config.installs == "1":
    config.available_features.add("install-rules")

# A test of an instruction set that this machine lacks is reported as unsupported.
flags = set(Path("/proc/cpuinfo").read_text().split())
for isa, needs in {
    "avx2": {"avx2", "fma"},
    "avx-vnni": {"avx_vnni"},
    "avx512-vnni": {"avx512_vnni"},
    "avx512-vbmi": {"avx512_vnni", "avx512vbmi"},
    "neon-dot": {"asimddp"},
    "neon-i8mm": {"asimddp", "i8mm"},
}.items():
    if needs <= flags:
        config.available_features.add(isa)
if shutil.which("chromium"):
    config.available_features.add("browser")

config.substitutions += [
    # Runs the test file itself, in an empty folder that is kept for debugging.
    ("%python-test", "rm -rf %t && mkdir -p %t && cd %t && %python %s"),
    ("%python", config.python),
    ("%cmake", config.cmake),
    ("%plugin", str(build / "lib" / "MinMaxPlugin.so")),
    ("%runner-utils", str(Path(config.llvm_libraries) / "libmlir_runner_utils.so")),
    ("%build", str(build)),
    ("%root", str(tests.parent)),
]

# Tests that need gigabytes run only with LIT_OPTS=-Dlarge.
if "large" in lit_config.params:
    config.available_features.add("large")

if config.sanitized:
    config.available_features.add("sanitized")
    # libMLIR is not instrumented, so it does not undo the poisoning by LLVM's inlined allocators.
    config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0:exitcode=70"
    # Tests expect status 1 of a refusal, which a finding must not pass for.
    config.environment["UBSAN_OPTIONS"] = "print_stacktrace=1:exitcode=70"
