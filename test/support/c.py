"""Compiles models for C, and C programs that call them."""

import os
from pathlib import Path

from support import tools

FLAGS = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-pthread", "-I."]


def compile_model(model: Path, output: str, *flags: tools.Word) -> str:
    """Returns the path by which a program links it."""
    tools.call("minmax", "compile", model, "-o", output, *flags)
    return f"./{output}"


def run_program(source: Path, *libraries: str) -> str:
    tools.call(os.environ["CC"], *FLAGS, source, *libraries, "-lm", "-o", "program")
    return tools.call("./program").stdout


def write_main(header: str, body: str) -> Path:
    includes = [f'"{header}"', "<assert.h>", "<stdio.h>", "<stdlib.h>", "<string.h>"]
    lines = [*(f"#include {name}" for name in includes), "int main(void) {", body, "}", ""]
    return tools.write("main.c", "\n".join(lines))


def run_main(header: str, body: str, *libraries: str) -> str:
    return run_program(write_main(header, body), *libraries)
