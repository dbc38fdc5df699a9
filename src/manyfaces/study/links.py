"""Participants' links. The key follows the #, so a browser leaves it out of the addresses that a proxy would log."""

import re
from collections.abc import Iterable, Iterator

from manyfaces.errors import SettingError
from manyfaces.study.answers import Answers, Participant

PORT = 8725  # never another by chance: links that have been sent out must last
USUAL = f"http://127.0.0.1:{PORT}/"


def checked(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#]+(/[^\s?#]*)?", url):
        raise SettingError(f"--url must be an address such as https://example.org/study/, not {url!r}")
    return url.rstrip("/") + "/"


def listing(answers: Answers, participants: Iterable[Participant]) -> Iterator[str]:
    """A line for each: the link, their progress, and their name."""
    address, total = answers.address or USUAL, len(answers.plan.faces)
    for participant in participants:
        yield f"{address}#{participant.key}  {participant.done:{len(str(total))}}/{total}  {participant.name}"
