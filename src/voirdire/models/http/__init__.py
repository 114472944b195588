"""What the routes that call a server share."""
