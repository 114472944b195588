"""Reviewing research claims, and promoting a review."""
