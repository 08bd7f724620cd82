"""Whether studies have the same bits under three sets of x86-64 vector instructions.

python -m benchmarks.vectors [full | avx2 | generic]...

Each set compiles every kernel for itself, which takes a minute or two the first time.
"""

import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile

import numpy as np

from mpiaco.cli import main
from tests.cluster.studies import contents

AVX512 = "X86_V4 AVX512_ICL AVX512_SPR"
SETS = {
    "full": {},
    "avx2": {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "",
        "NPY_DISABLE_CPU_FEATURES": AVX512,
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512DQ,-AVX512BW",
    },
    "generic": {
        "NUMBA_CPU_NAME": "x86-64",
        "NUMBA_CPU_FEATURES": "",
        "NPY_DISABLE_CPU_FEATURES": f"X86_V3 {AVX512}",
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX2,-AVX,-FMA,-FMA4,-SSE4_1,-SSE4_2",
    },
}
SWEEP = "--sampler sobol --samples 8 --runs 2 --iterations 30"
CASES = {
    "the paper's sweep": "explore --preset paper",
    **{
        f"{name}, berlin52": f"explore --algorithm {name} {SWEEP}"
        for name in ("as", "eas", "ras", "mmas", "acs", "double")
    },
    "as, a280": f"explore a280 {SWEEP}",
    "mmas with lists and 3-opt": "solve a280 --algorithm mmas --candidates 20 --local-search 3-opt",
    "as, real distances": "solve plane.csv --algorithm as --alpha 1.3 --beta 2.7",
    "as, latitudes": "solve globe.csv --algorithm as --alpha 1.3 --beta 2.7",
    "as, one-way costs": "solve matrix.csv --algorithm as",
    "focused, a280": "solve a280 --algorithm focused",
    "focused, real distances": "solve plane.csv --algorithm focused",
    "focused, latitudes": "solve globe.csv --algorithm focused",
    "focused, one-way costs": "solve matrix.csv --algorithm focused",
    "QAP": "solve flows.dat",
    "QAP sweep": f"explore flows.dat {SWEEP}",
}


def studies():
    random = np.random.default_rng(1)
    for name, header in (("plane", "x,y"), ("globe", "lat,lon")):
        points = random.uniform(-60, 60, (300, 2))
        np.savetxt(f"{name}.csv", points, delimiter=",", header=header, comments="")
    np.savetxt("matrix.csv", random.random((80, 80)) * (1 - np.eye(80)), delimiter=",")
    np.savetxt("flows.dat", random.integers(0, 99, (50, 25)), "%d", header="25", comments="")
    for number, (name, line) in enumerate(CASES.items()):
        budget = " --runs 3 --iterations 20" if line.startswith("solve") else ""
        with contextlib.redirect_stdout(io.StringIO()):
            assert main(f"{line}{budget} --study {number}.h5".split()) == 0, name
        yield name, contents(f"{number}.h5")


def under(name):
    command = [sys.executable, "-m", __spec__.name, "--studies"]
    return json.loads(subprocess.check_output(command, env=os.environ | SETS[name]))


if __name__ == "__main__":
    if sys.argv[1:] == ["--studies"]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            print(json.dumps(dict(studies())))
    else:
        first, *others = map(under, sys.argv[1:] or SETS)
        same = {name: all(other[name] == first[name] for other in others) for name in CASES}
        for name in CASES:
            print(f"{name}: {'the same' if same[name] else 'DIFFERENT'}")
        sys.exit(not all(same.values()))
