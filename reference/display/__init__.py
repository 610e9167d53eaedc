"""Results as people see them, in pictures and notebooks. It imports nothing else of ours."""
