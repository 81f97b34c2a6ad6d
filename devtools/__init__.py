"""Development code that the tests, benchmarks and documentation scripts share. Not packaged."""
