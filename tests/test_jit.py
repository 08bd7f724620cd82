import re
from pathlib import Path

import mpiaco
from mpiaco import jit

ROOT = Path(mpiaco.__file__).parent.parent


def test_a_change_to_anything_that_a_kernel_imports_gives_it_a_new_cache():
    files = [file for file in ROOT.glob("mpiaco/**/*.py") if "mpiaco.jit" in file.read_text()]
    assert len(files) > 20
    for file in files:
        modules = re.findall(r"^from (mpiaco[\w.]*) import", file.read_text(), re.MULTILINE)
        paths = {ROOT / module.replace(".", "/") for module in modules}
        used = {path.with_suffix(".py") for path in paths if not path.is_dir()}
        assert {file, *used} <= set(jit.sources_behind(file.parent))
