"""Files that arrive in slices, and are kept until the jobs that read them are done."""
