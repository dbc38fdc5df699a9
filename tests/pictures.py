"""Comparing pictures, and reading their marks."""

import json
from xml.etree import ElementTree

import numpy as np
from PIL import Image


def difference(a, b):
    """The mean difference in levels, of 255."""
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


def views_difference(a, b):
    return max(difference(a[name], b[name]) for name in a)


def mark_of(path):
    """The IPTC source type and the record in a file's XMP."""
    with Image.open(path) as image:
        root = ElementTree.fromstring(image.info["xmp"])
    source = root.find(".//{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}DigitalSourceType").text
    return source.rpartition("/")[2], json.loads(root.find(".//{urn:manyfaces:1/}Record").text)
