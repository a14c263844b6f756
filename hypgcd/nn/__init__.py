"""Losses, projection heads and classifier layers."""
