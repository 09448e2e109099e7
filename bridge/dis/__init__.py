"""The DIS protocol: bytes, coordinates and entities."""
