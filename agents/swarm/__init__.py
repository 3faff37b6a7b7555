"""Teams of agents that organise themselves around a shared champion, log and forum."""
