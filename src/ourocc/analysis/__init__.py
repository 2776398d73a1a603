"""What passes ask about a function. Nothing here changes what it does."""
