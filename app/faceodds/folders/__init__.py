"""Folders of unlabelled photos on the caller's machine: scanning them, and copying from them."""
