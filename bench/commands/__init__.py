"""Times every command, in every format, on small and ten times larger inputs of several shapes."""
