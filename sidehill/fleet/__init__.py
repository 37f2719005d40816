"""VDA 5050: a fleet manager's orders become the same routes and commands as any client's."""
