"""The papers' experiments, and reports that set their claims beside our figures."""
