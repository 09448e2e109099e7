"""Searches that propose genomes and are told their scores. None of them runs a battle."""
