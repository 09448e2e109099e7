"""Taking part in a DIS exercise, with no socket, clock or tactics. `member.py` joins the parts."""
