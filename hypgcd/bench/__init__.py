"""Speed and memory, measured against peers."""
