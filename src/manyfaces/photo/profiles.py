"""Colour profiles, cut down to what gives pixels their colour."""

import struct

# The tags of ICC.1 that colour conversion reads. The others name devices, people, programs and dates.
_COLOUR = {b"wtpt", b"bkpt", b"chad", b"cicp", *(c + kind for c in (b"r", b"g", b"b") for kind in (b"XYZ", b"TRC"))}
_COLOUR |= {way + intent for way in (b"A2B", b"B2A") for intent in (b"0", b"1", b"2")}
_NAME, _HEADER = "RGB", 128


def _labels(version: int) -> dict[bytes, bytes]:
    """The name and the copyright notice that every profile must have."""
    if version >= 4:
        text = struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", 2 * len(_NAME), 28) + _NAME.encode("utf-16-be")
        return {b"desc": text, b"cprt": text}
    name = _NAME.encode() + b"\0"
    return {b"desc": struct.pack(">4s4xI", b"desc", len(name)) + name + bytes(78), b"cprt": b"text" + bytes(4) + name}


def anonymous(profile: bytes) -> bytes:
    """A profile with the same colours as a valid one, which does not say where it came from."""
    (count,) = struct.unpack_from(">I", profile, _HEADER)
    entries = struct.iter_unpack(">4sII", profile[_HEADER + 4 : _HEADER + 4 + 12 * count])
    tags = _labels(profile[8]) | {name: profile[at : at + size] for name, at, size in entries if name in _COLOUR}
    start, table, body = _HEADER + 4 + 12 * len(tags), struct.pack(">I", len(tags)), b""
    for name, content in tags.items():
        table += struct.pack(">4sII", name, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    # The header keeps the version, the class and the colour spaces, then the intent and the illuminant.
    kinds, white, date = profile[8:24], profile[64:80], (2000, 1, 1, 0, 0, 0)
    return struct.pack(">I4x16s6H4s24x16s48x", start + len(body), kinds, *date, b"acsp", white) + table + body
