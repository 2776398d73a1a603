"""Source bytes to tokens: lexer, macros and directives."""
