"""Re-checks evidence. It imports the model alone: no solver, no numpy and no search."""
