"""Models that run in this process.

Only `model`, `options`, `location`, `fingerprint` and `worker` can be imported without torch.
"""
