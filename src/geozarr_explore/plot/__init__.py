"""HoloViews and hvPlot."""
