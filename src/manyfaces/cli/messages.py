"""What commands print: always one plain line, whatever a file is called."""

import sys
from typing import TextIO


def say(message: object, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(message))
    encoding = stream.encoding or "utf-8"
    print(line.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def complain(error: object) -> None:
    say(f"error: {error}", sys.stderr)
