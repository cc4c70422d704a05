"""Comparing two conditions between samples."""
