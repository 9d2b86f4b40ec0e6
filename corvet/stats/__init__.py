"""Agreement, ROC analysis, splits and intervals."""
