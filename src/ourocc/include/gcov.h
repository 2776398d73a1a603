#ifndef _GCOV_H
#define _GCOV_H

/* For programs built with --coverage or -fprofile-generate. */

/* Sets every counter to zero. */
extern void __gcov_reset(void);

/* Adds the counts to the profile. Nothing more is written until they have been reset. */
extern void __gcov_dump(void);

#endif
