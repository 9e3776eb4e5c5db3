"""Models: the protocol, and one file for each way to answer a request."""
