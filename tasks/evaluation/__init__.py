"""The referee and the sandbox: agents decide, and this code measures."""
