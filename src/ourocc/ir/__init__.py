"""The SSA intermediate representation: values, builder, verifier and text form."""
