"""Labelled photos on disk: folders, manifests, altered copies and their embeddings."""
