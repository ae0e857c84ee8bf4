"""One pure parser per convention, and the plug-in registry."""
