"""Faces seen in unlabelled photos: keeping, searching, grouping and naming them."""
