"""Genomes, optimisers, the evaluation harness, run folders and reports."""
