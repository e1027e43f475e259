"""Files and foreign objects → models."""
