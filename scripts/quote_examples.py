#!/usr/bin/env python3
"""Copies the marked parts of the examples into the docs, so that the docs show code that is built.

A code block after `<!-- name -->` gets the lines between the two `// [name]` of the examples.
"""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"(<!-- (\w+) -->\n```cpp\n).*?(```)", re.DOTALL)


def main() -> None:
    examples = "".join(path.read_text() for path in ROOT.glob("apps/examples/*.cpp"))

    def quote(block: re.Match[str]) -> str:
        _, code, _ = re.split(rf" *// \[{block[2]}\]\n", examples)
        return block[1] + textwrap.dedent(code) + block[3]

    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        page.write_text(BLOCK.sub(quote, page.read_text()))


if __name__ == "__main__":
    main()
