"""Lockstep with external federates: see docs/reference/lockstep-protocol.md."""
