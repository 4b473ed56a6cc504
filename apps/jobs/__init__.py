"""Long work as rows that users can watch, and the uploads that feed it."""
