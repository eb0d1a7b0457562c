"""ctxdesk. Its public surface is the command line and the JSON it prints; every module here is internal."""

__version__ = "0.1.0"
