"""What each command does, as Python calls. The CLI and the server are skins over this."""
