"""Where the front end is: the token in hand, the scopes and the pragmas in force."""
