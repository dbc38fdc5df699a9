"""Ages a real photo: the generator draws the face as it is and as it is wanted, and the difference is carried over."""

from manyfaces.editing.asking import edit

__all__ = ["edit"]
