"""The default model: every signal the data has, combined as a hold-out shows to be best."""

from likewise.models.hybrid.model import Hybrid

__all__ = ["Hybrid"]
