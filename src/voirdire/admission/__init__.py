"""From judgements to bars, a status and a receipt."""
