"""Matrix problems and distribution theory. Arrays in, arrays out: nothing here knows a formula or a format."""
