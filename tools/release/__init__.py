"""`./dev release`: makes everything that ships, and checks it as its users would."""
