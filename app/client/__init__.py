"""The commands that are clients of the REST API. They import nothing of the server."""
