"""Reports as single HTML files, which open from disk with no network."""
