"""Tables and the formats that they print in. Renderers know only tables, and no analysis knows a format."""
