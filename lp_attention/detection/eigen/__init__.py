"""The published methods: a multiple-model bank of PCA and LRIM, and robust eigendetection."""

from lp_attention.detection.eigen.models import EigenModels

__all__ = ["EigenModels"]
