"""A whole calibration: the ledger, the statistics, the receipt and both reports."""

import voirdire

print(voirdire.calibrate("support", all_items=True).metrics["accuracy"].value)
