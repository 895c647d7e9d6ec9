"""Holds README.md and docs/ to the product. docs/testing.md says what each kind of code block must do."""
