"""Louis, Jiang and Liu (2018)."""
