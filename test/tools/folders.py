# RUN: %python %s %root
"""Each folder includes only what the table of docs/architecture.md lets it use."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
page = (root / "docs/architecture.md").read_text()
table = page[page.index("| folder in `lib` |") :].split("\n\n")[0]

reachable: dict[str, set[str]] = {}
for row in table.splitlines()[2:]:
    _, names, _, uses, _ = row.split("|")
    folder = re.search(r"`(\w+)", names)[1]
    direct = list(reachable) if "all above" in uses else re.findall(r"`(\w+)`", uses)
    reachable[folder] = {folder}.union(*(reachable[name] for name in direct))

assert set(reachable) == {path.name for path in (root / "lib").iterdir() if path.is_dir()}
for folder, allowed in reachable.items():
    sources = [*root.glob(f"lib/{folder}/**/*.*"), *root.glob(f"include/minmax/{folder}/*.h")]
    for source in sources:
        text = source.read_text()
        used = set(re.findall(r'#include "minmax/(\w+)/', text))
        assert used <= allowed, f"{source} uses {used - allowed}"
        assert '#include "../' not in text, source
        assert folder != "Numerics" or '#include "mlir/' not in text, source
