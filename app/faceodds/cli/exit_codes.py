"""What a command's exit status means. 0 is yes, and 2 is a wrong command line."""

NO = 1  # A clean "no", such as a failed verification.
ERROR = 3
PARTLY_DONE = 4  # Some photos could not be used; the rest were.
NO_SERVICE = 5
