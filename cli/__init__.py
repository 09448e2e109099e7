"""The command line, with its terminal and web views."""
