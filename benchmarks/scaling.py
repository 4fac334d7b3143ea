"""Time a generated project at two sizes, to show how cost grows with the number of files."""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import IMPORTGUARD, expect, markdown_table, measure, median_seconds, peak_megabytes

SIZES = (2_500, 25_000)

_FILES_PER_PACKAGE = 50
_PACKAGES_PER_CYCLE = 5
_METHOD = """
    def step_{number}(self, values: list[int]) -> int:
        total = {number}
        for value in values:
            if value % 3:
                total += value * len(values)
        return total
"""


def generate(root: Path, files: int) -> None:
    """Packages whose modules import earlier ones, at any distance. Every fifth package holds a cycle that crashes."""
    chance = random.Random(0)
    methods = "".join(_METHOD.format(number=number) for number in range(12))
    earlier: list[str] = []
    (root / "pyproject.toml").touch()
    for index in range(files // _FILES_PER_PACKAGE):
        package = f"app.part_{index}"
        folder = root / package.replace(".", "/")
        folder.mkdir(parents=True)
        (folder / "__init__.py").touch()
        for number in range(_FILES_PER_PACKAGE - 1):
            imported = chance.sample(earlier, min(3, len(earlier)))
            if index % _PACKAGES_PER_CYCLE == 0 and number < 3:
                imported = [f"{package}.module_{(number + 1) % 3}"]
            else:
                earlier.append(f"{package}.module_{number}")
            imports = "".join(f"from {name} import Worker as Worker{at}\n" for at, name in enumerate(imported))
            (folder / f"module_{number}.py").write_text(f"import os\n{imports}\n\nclass Worker:{methods}")


def table(turns: int) -> str:
    rows = []
    for files in SIZES:
        print(f"Generated project: {files:,} files", file=sys.stderr)
        cycles = files // _FILES_PER_PACKAGE // _PACKAGES_PER_CYCLE
        summary = f"Found {cycles} errors in {files:,} files"
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch)
            generate(root, files)
            measure(root, IMPORTGUARD, "check")
            cold = [expect(measure(root, IMPORTGUARD, "check", "--no-cache"), summary) for _ in range(turns)]
            warm = [expect(measure(root, IMPORTGUARD, "check"), summary) for _ in range(turns)]
        cells = [(f"{median_seconds(each):.2f}", f"{peak_megabytes(each):.0f}") for each in (cold, warm)]
        rows.append([f"{files:,}", *cells[0], *cells[1]])
    return markdown_table(["Files", "Cold, s", "MB", "Warm, s", "MB"], rows)
