"""The IR as text, which holds all of a module. docs/ir-text.md has the syntax."""
