"""`check`: finds now what would kill or spoil a job later. check.py has the order of the steps."""
