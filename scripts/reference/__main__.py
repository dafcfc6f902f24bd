"""Usage: python3 -m reference CHECKOUT OUTPUT"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from . import checks, guide, headers

HERE = Path(__file__).resolve().parent


def generate(root: Path, output: Path, work: Path) -> list[str]:
    """Writes the HTML, and returns what is wrong with it."""
    for folder, files in ("guide", guide.pages(root, output)), ("include", headers.rewrite(root)):
        for name, text in files.items():
            path = work / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    version = (root / "include/autodiff/version.hpp").read_text(encoding="utf-8")
    settings = {
        "VERSION": ".".join(re.findall(r"#define \w+ (\d+)", version)),
        "LAYOUT": str(HERE / "layout.xml"),
        "IMAGES": " ".join(f'"{image}"' for image in root.glob("docs/*.svg")),
    }
    doxygen = subprocess.run(["doxygen", HERE / "Doxyfile"], cwd=work, env=os.environ | settings)
    shutil.rmtree(output, ignore_errors=True)
    shutil.copytree(work / "html", output)
    faults = checks.undocumented(work / "xml") + checks.dead_links(output)
    return [*faults, "Doxygen failed"] if doxygen.returncode else faults


def main() -> None:
    root, output = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as work:
        if faults := generate(root, output, Path(work)):
            sys.exit("\n".join(f"error: {fault}" for fault in faults))


main()
