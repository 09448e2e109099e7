"""Writing captures in other tools' formats. A new one is a file and a line in formats.py."""
