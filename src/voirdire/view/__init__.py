"""The local page: a pack's profiles, their reports, and settling labels."""
