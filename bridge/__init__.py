"""The wire: DIS, captures, sockets and the lockstep protocol. It knows nothing of tactics."""
