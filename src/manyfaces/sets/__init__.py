"""Exactly balanced data sets of portraits, in Hugging Face's `imagefolder` layout."""

from manyfaces.sets.export import Exported, dataset

__all__ = ["Exported", "dataset"]
