"""C's rules: conversions, operators, builtins, attributes and layout. It makes typed nodes."""
