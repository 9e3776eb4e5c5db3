"""From a function to a schema, from a model's JSON to arguments, and from a value to text."""
