#!/usr/bin/env python3
"""Copies marked parts of the examples and tests into the docs, so that the docs show built code.

A code block after `<!-- name -->` gets the lines between the two `// [name]` of those sources.
"""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"(<!-- (\w+) -->\n```cpp\n).*?(```)", re.DOTALL)


def main() -> None:
    sources = [*ROOT.glob("apps/examples/*.cpp"), *ROOT.glob("tests/mesh/*.cpp")]
    examples = "".join(path.read_text() for path in sources)

    def quote(block: re.Match[str]) -> str:
        _, code, _ = re.split(rf" *// \[{block[2]}\]\n", examples)
        return block[1] + textwrap.dedent(code) + block[3]

    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        page.write_text(BLOCK.sub(quote, page.read_text()))


if __name__ == "__main__":
    main()
