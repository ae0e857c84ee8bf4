"""The xarray backend, code snippets and the JSON report."""
