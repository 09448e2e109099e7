"""Who is in an exercise and what they send."""
