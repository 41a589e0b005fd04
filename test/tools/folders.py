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
    folders = set(re.findall(r"`([\w/]+)`", names))
    direct = list(reachable) if "all above" in uses else re.findall(r"`([\w/]+)`", uses)
    reachable |= dict.fromkeys(folders, folders.union(*(reachable[name] for name in direct)))

library = root / "lib"
assert set(reachable) == {str(p.parent.relative_to(library)) for p in library.rglob("*.cpp")}
for folder, allowed in reachable.items():
    for source in [*library.glob(f"{folder}/*.*"), *root.glob(f"include/minmax/{folder}/*.h")]:
        text = source.read_text()
        used = set(re.findall(r'#include "(?:minmax/)?([A-Z][\w/]*)/', text)) - {"Report"}
        assert used <= allowed, f"{source} uses {used - allowed}"
        assert '#include "../' not in text, source
        assert folder != "Numerics" or '#include "mlir/' not in text, source
        assert text.count("\n") <= 500, f"{source} has grown past one job"
        assert not re.search(r"_Exit|std::signal|OnSignal", text), f"{source} acts on the process"
