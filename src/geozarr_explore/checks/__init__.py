"""One small rule per finding."""
