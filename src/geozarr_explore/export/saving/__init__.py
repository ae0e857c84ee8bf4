"""Cut-outs: a view or a region, written to a new file, and the code that writes the same.

The functions of `steps`, `writers` and `publishing` are run to save, and their source is what "Copy
as code" gives. So they use only other such functions and the names that `script` knows to import.
"""
