"""Capture files and loggers' recordings, streamed as batches of datagrams."""
