"""Store, Group and Array: thin handles over the layers below."""
