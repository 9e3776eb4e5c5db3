"""What one run works with: its scope, its budget, its listeners and its team."""
