"""From the text of a formula to its terms, variables and expressions."""
