"""What viewers thought: mean opinion scores."""
