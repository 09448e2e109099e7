"""Lockstep with external federates: see docs/lockstep-protocol.md."""
