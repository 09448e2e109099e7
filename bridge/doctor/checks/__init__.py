"""The doctor's checks. A new one is a file here and a name in `CHECKS` in doctor.py."""
