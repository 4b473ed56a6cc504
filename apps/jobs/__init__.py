"""Long work as rows that users can watch."""
