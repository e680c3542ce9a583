"""Files that other programs read, and the debugger's recording."""
