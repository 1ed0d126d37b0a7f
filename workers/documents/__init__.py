"""Documents and pictures. They are opened in a child process, under limits."""
