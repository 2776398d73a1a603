struct s { int n;
 char a[] __attribute__((counted_by(m))); }; /* error */
