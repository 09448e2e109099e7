"""Worlds, their controllers, and the drivers that join a world to the bridge."""
