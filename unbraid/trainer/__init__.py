"""Corpora, losses, training and evaluation."""
