"""A fixed amount of mixed Python and C. Writes its elapsed and CPU time to the file in argv[1]."""

import ast
import json
import re
import sys
import time
import zlib
from pathlib import Path


def fibonacci(number: int) -> int:
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


def lowered(word: str) -> str:
    return word.lower()


def one_round(text: str) -> None:
    ast.unparse(ast.parse(text))
    words = sorted(re.findall(r"\w+", text), key=lowered)
    json.loads(zlib.decompress(zlib.compress(json.dumps(words, indent=1).encode())))
    fibonacci(25)


def main() -> None:
    start = time.perf_counter()
    text = Path(ast.__file__).read_text()
    for _ in range(50):
        one_round(text)
    Path(sys.argv[1]).write_text(f"{time.perf_counter() - start} {time.process_time()}")


if __name__ == "__main__":
    main()
