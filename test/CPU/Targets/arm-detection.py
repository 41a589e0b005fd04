# REQUIRES: arm-emulator, clang
# RUN: %python-test %root
"""The detection behind `isa=host` finds Arm's extensions, under an emulator."""

import sys

from support import tools

source = tools.write(
    "detect.cpp",
    """
#include "minmax/CPU/Targets/ArmFeatures.h"
#include <stdio.h>
int main() {
  for (const auto &feature : mlir::minmax::kArmFeatures)
    if (feature.isOnHost())
      puts(feature.name);
}
""",
)
flags = ["--target=aarch64-linux-gnu", "-std=c++23", "-fno-exceptions", f"-I{sys.argv[1]}/include"]
tools.call("clang", *flags, "-c", source, "-o", "detect.o")
tools.call("aarch64-linux-gnu-gcc", "-static", "detect.o", "-o", "detect")
for cpu, features in [
    ("cortex-a53", ["neon"]),
    ("neoverse-n1", ["neon", "dotprod"]),
    ("max", ["neon", "dotprod", "i8mm"]),
]:
    assert tools.call("qemu-aarch64", "-cpu", cpu, "./detect").stdout.split() == features
