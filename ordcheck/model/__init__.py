"""What a question means: numbers, patterns, environments, variables and preferences."""
