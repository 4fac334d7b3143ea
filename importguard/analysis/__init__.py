"""Private: name resolution, the module graph and the replay."""
