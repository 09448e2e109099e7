"""Scenario and controller files: their schema, loading, layouts and the bundled ones."""
