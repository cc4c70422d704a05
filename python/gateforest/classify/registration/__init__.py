"""Antibody densities, their landmarks, and registration across batches."""

from .registration import Registration, register

__all__ = ["Registration", "register"]
