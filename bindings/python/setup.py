"""Builds the extension, and puts gorun's command and C library beside it.

They come from the installation that GORUN_PREFIX names, or else from `make` in this checkout.
"""

import os
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

RUNTIME = ["bin/gorun", "lib/libmpi_abi.so.1", "lib/gorun/*"]


def installation():
    if prefix := os.environ.get("GORUN_PREFIX"):
        return Path(prefix).resolve()
    checkout = Path(__file__).resolve().parent.parent.parent
    subprocess.run(["make", "-C", checkout, "BUILD=build", "library", "build/bin/gorun"], check=True)
    return checkout / "build"


class BuildWithRuntime(build_ext):
    def build_extension(self, extension):
        prefix, runtime = installation(), Path(self.build_lib, "gorun/_runtime")
        for pattern in RUNTIME:
            files = list(prefix.glob(pattern))
            if not files:
                raise SystemExit(f"{prefix} has no {pattern}; GORUN_PREFIX must name what `make install` made")
            for file in files:
                copy = runtime / file.relative_to(prefix)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, copy)
        extension.include_dirs = [str(prefix / "include")]
        extension.extra_objects = [str(prefix / "lib/libmpi_abi.so.1")]
        super().build_extension(extension)


native = Extension(
    "gorun._native",
    sources=sorted(map(str, Path("native").glob("*.c"))),
    depends=["native/native.h"],
    py_limited_api=True,
    extra_compile_args=["-fvisibility=hidden"],
    # RPATH, unlike RUNPATH, wins over another MPI's libmpi_abi.so.1 on LD_LIBRARY_PATH.
    extra_link_args=["-Wl,--disable-new-dtags,-rpath,$ORIGIN/_runtime/lib"],
)
setup(
    ext_modules=[native],
    cmdclass={"build_ext": BuildWithRuntime},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
