"""Auditing verdicts that another tool recorded: the same metrics, with no model call."""
