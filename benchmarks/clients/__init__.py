"""Programs that the benchmark times in a pack's folder. A `with_` one prints its accuracy."""
